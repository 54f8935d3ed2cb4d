import { cpSync, readdirSync } from "node:fs";
import type { DecisionList, RunForecast, RunList } from "@runcast/contract";
import { dashboardLink } from "@runcast/dashboard";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchChromium } from "../../infra/local/chromium.ts";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { eventually } from "../support/system.ts";
import { addNextflow } from "./nextflow-site.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";

// Java takes seconds to start, so each run of Nextflow shows several things, and later tests build on earlier ones.
const PLAIN = "nextflow run main.nf";
const GLUED = snippet("nextflow", "--workflow rnaseq > runcast.config");
const STATIC = snippet("nextflow", "--history");
const ALIGN = "RNASEQ:ALIGN";
const GIB = 2 ** 30;
const OWN = { memory: 6 * GIB, time: 7_200_000 };
const below = (bound: number) => expect.toSatisfy((amount: number) => amount < bound, `below ${bound}`);
const CUT = { memory: below(OWN.memory / 2), time: below(OWN.time / 2) };

const withFlags = (commands: string, flags: string) => commands.replace("main.nf", `main.nf ${flags}`);

let site: Site;
beforeAll(async () => {
  site = await openSite();
  addNextflow(site);
});
afterAll(() => site?.close());

/** A copy of the pipeline in a folder of its own. */
function project(name: string) {
  cpSync(site.at("pipeline"), site.at(name), { recursive: true });
  const read = (file: string) => site.read(`${name}/${file}`);
  const list = (folder = "") => readdirSync(site.at(`${name}/${folder}`));
  site.write(`${name}/nextflow.config`, read("nextflow.config") + snippet("nextflow", "ext.runcast"));
  const sh = (commands: string, env = {}) => site.sh(`cd ${name}\n${commands}`, env);
  return {
    read,
    list,
    sh,
    session: () => /Session UUID: (\S+)/.exec(read(".nextflow.log"))[1],
    async run(commands: string, env = {}) {
      const log = await sh(`set +e\n${commands}\necho "exit $?"`, env);
      const rows = traceRows(read("results/pipeline_info/execution_trace.txt"));
      const published = list("results").includes("published") ? list("results/published") : [];
      const files = published.filter((file) => file !== "index");
      return {
        log,
        rows,
        attempts: (process: string, tag = "-") =>
          rows.filter((row) => row.process === `RNASEQ:${process}` && row.tag === tag),
        /** What must not depend on Runcast. */
        result: {
          exit: Number(/exit (\d+)\n$/.exec(log)[1]),
          outputs: Object.fromEntries(files.map((file) => [file, read(`results/published/${file}`)])),
          cached: rows
            .filter(({ status }) => status === "CACHED")
            .map(({ process, tag }) => `${process} ${tag}`)
            .sort(),
        },
      };
    },
  };
}

function traceRows(text: string) {
  const [names, ...lines] = text
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  const rows = lines.map((cells) =>
    Object.fromEntries(names.map((name, at) => [name, /^\d+$/.test(cells[at]) ? Number(cells[at]) : cells[at]])),
  );
  return rows.sort((a, b) => a.submit - b.submit);
}

async function decisionsOf(run: string, task: string) {
  await site.system.settle();
  return (await site.system.post<DecisionList>("/v1/decisions", { workflow: "rnaseq", run, task })).decisions;
}

const forecastOf = (run: string, workflow = "rnaseq") =>
  site.system.post<RunForecast>("/v1/forecast", { workflow, run });

/** What `runcast watch` prints of a run that has ended, and then its exit status. */
async function watched(run: string, workflow = "rnaseq") {
  await site.system.settle();
  return site.sh(`set +e\nruncast watch --workflow ${workflow} --run ${run}\necho "exit $?"`);
}

type Project = ReturnType<typeof project>;
type Result = Awaited<ReturnType<Project["run"]>>["result"];
let plain: Project;
let expected: { first: Result; resumed: Result };

test("without Runcast, the pipeline passes and resumes", async () => {
  plain = project("plain");
  expected = { first: (await plain.run(PLAIN)).result, resumed: (await plain.run(`${PLAIN} -resume`)).result };
  expect(expected.first).toMatchObject({
    exit: 0,
    outputs: { "lung.sorted": "sort -m 6144M\n", "lung.counts": "attempt 2\n" },
    cached: [],
  });
  expect(expected.resumed.cached).toHaveLength(15);
});

test("switched on before a resume, and with Runcast hung, the glue finds the same results in the cache", async () => {
  const { result, log } = await site.whileHung(() => plain.run(withFlags(GLUED, "-resume").replace("rnaseq", "hung")));
  expect(result).toEqual(expected.resumed);
  expect(log.match(/Runcast: no answer/g)).toHaveLength(1);
  await plain.sh(/runcast import .*/.exec(log)[0]);
  expect(await site.history(ALIGN)).toHaveLength(3);
  await site.sh("runcast forget --workflow hung --yes");
});

describe("a test profile, and then full data", () => {
  let full: Project;

  test("the full data keeps its own limits", async () => {
    const small = await project("small").run(withFlags(GLUED, "-profile test"));
    expect(small.attempts("ALIGN", "tiny")).toMatchObject([{ status: "COMPLETED", memory: GIB }]);
    full = project("full");
    const { result, log, attempts } = await full.run(GLUED, { ...site.scopedTokens, RUNCAST_DATA_DIR: undefined });
    expect(result).toEqual(expected.first);
    expect(log).not.toContain("WARN");
    expect(attempts("ALIGN", "liver")).toMatchObject([OWN]);
  });

  test("a task is reported with its usage and the size of its input folder, and counts once beside the trace", async () => {
    const reported = await site.history();
    const align = reported.find(({ task, subject }) => task === ALIGN && subject === "liver");
    expect(align).toMatchObject({ inputs: { bytes: 51_000 }, ownLimits: { seconds: 7_200, memoryBytes: OWN.memory } });
    expect(align.usage.peakMemoryBytes).toBeGreaterThan(40 * 2 ** 20);
    expect(await full.sh(snippet("nextflow", "runcast import"))).toContain("0 accepted");
  });

  test("a process's short name is not answered from an unrelated namesake", async () => {
    const others = Array.from({ length: 12 }, (_, id) => ({ id: `${id}`, workflow: "other", task: "align" }));
    await site.system.send(others.map((event) => ({ ...event, durationSeconds: 5_000 })));
    await site.system.settle();
    const answer = await site.system.post("/v1/predict", { workflow: "rnaseq", task: "ALIGN" });
    expect(JSON.stringify(answer)).toContain(ALIGN);
    expect(answer.seconds ?? 0).toBeLessThan(1_000);
  });
});

describe("a run that fails under 'finish', and is resumed", () => {
  let lab: Project;
  let browser: Browser;
  beforeAll(async () => {
    lab = project("lab");
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  async function expectPage(workflow: string, run: string, text: RegExp) {
    const page = await browser.newPage();
    await page.goto(dashboardLink(site.system));
    await page.goto(`${site.system.http}/#/run?${new URLSearchParams({ workflow, run })}`);
    await expect.poll(() => page.locator("main").innerText(), { timeout: 60_000 }).toMatch(text);
    await page.close();
  }

  /** Holds the alignments back until the work is done. */
  async function gated(commands: string, env: object, work: () => Promise<unknown>) {
    site.write("lab/gate", "");
    const [run] = await Promise.all([lab.run(commands, env), work().finally(() => site.remove("lab/gate"))]);
    return run;
  }

  /** Imports the latest trace as a workflow that has no live reports, and gives its run. */
  async function imported(): Promise<string> {
    const runs = async () => (await site.system.post<RunList>("/v1/runs", { workflow: "traced" })).recent;
    const before = (await runs()).map(({ run }) => run);
    await lab.sh("runcast import results/pipeline_info/ --workflow traced");
    await site.system.settle();
    return (await runs()).find(({ run }) => !before.includes(run)).run;
  }

  test("it has failed, live and imported", async () => {
    const { result, attempts } = await gated(GLUED, { BROKEN: "lung" }, () =>
      eventually(
        "the other failures to be retried or ignored",
        () =>
          lab.read(".nextflow.log").split("Error is ignored").length === 3 && lab.read("results/published/lung.counts"),
      ),
    );
    expect(result.exit).toBe(1);
    expect(attempts("ALIGN", "lung")).toMatchObject([CUT, OWN]);
    for (const [workflow, run] of [
      ["rnaseq", lab.session()],
      ["traced", await imported()],
    ]) {
      expect(await watched(run, workflow)).toMatch(/failed[^]*exit 1\n$/);
      // Not the tasks whose failures the pipeline ignores.
      expect((await forecastOf(run, workflow)).failure).toMatchObject({ task: ALIGN, subject: "lung" });
      await expectPage(workflow, run, /failed[^]*ALIGN[^]*lung/i);
    }
  });

  test("resumed, it is under way again, hides a kill from the pipeline, and succeeds", async () => {
    const session = lab.session();
    const { result, attempts, log } = await gated(withFlags(GLUED, "-resume"), { KILLED_ONCE: "lung" }, async () => {
      await eventually("the resumed run to be under way", async () => {
        const { state, tasks, failure } = await forecastOf(session);
        return state === "running" && tasks.running > 0 && !failure;
      });
      await expectPage("rnaseq", session, /running/i);
    });
    expect({ ...result, cached: [] }).toEqual(expected.first);
    expect(attempts("ALIGN", "lung")).toMatchObject([
      { ...CUT, exit: 137 },
      { ...OWN, exit: 0, attempt: 1 },
    ]);
    // Its `ext.args` reads the memory, so only its time is cut.
    expect(attempts("SORT", "lung")).toMatchObject([{ memory: OWN.memory, time: CUT.time }]);
    const [call] = attempts("CALL", "lung");
    expect(call).toMatchObject(CUT);
    expect(lab.read("work/heap-lung")).toBe(`-Xmx${call.memory / 2 ** 20}M\n`);
    expect(attempts("REPORT")).toMatchObject([OWN]);
    expect(attempts("QC", "skin")).toMatchObject([CUT, OWN]);
    expect(attempts("COUNT", "skin")).toMatchObject([CUT, OWN, { memory: 2 * OWN.memory, attempt: 2 }]);

    const { summary, total } = await site.system.post("/v1/savings", { workflow: "rnaseq", run: session });
    expect(total.made.kills).toBe(1);
    expect(log).toContain(`Runcast: ${summary}\n`);
    for (const [workflow, run] of [
      ["rnaseq", session],
      ["traced", await imported()],
    ]) {
      expect(await watched(run, workflow)).toMatch(/succeeded[^]*exit 0\n$/);
      await expectPage(workflow, run, /succeeded/i);
    }
  });

  test("resumed once more, it finds as much in the cache as without Runcast", async () => {
    expect((await lab.run(withFlags(GLUED, "-resume"))).result).toEqual(expected.resumed);
  });
});

test("log-only sets nothing, a larger folder is unfamiliar, and a run that is stopped is cancelled", async () => {
  const trial = project("trial");
  site.write("trial/gate", "");
  const commands = `${GLUED.replace("rnaseq", "rnaseq --ignore '.*:COUNT'").trim()} &\necho $! > pid\nwait $!`;
  const running = trial.run(commands, { RUNCAST_LOG_ONLY: "1", INDEX_BYTES: "5000000" });
  try {
    await eventually(
      "the samples to be aligning",
      async () => (await decisionsOf(trial.session(), ALIGN)).length === 3,
    );
  } finally {
    process.kill(Number(trial.read("pid")), "SIGTERM");
  }
  const { log, rows } = await running;
  expect(log).toMatch(/Runcast: would set time \d+m, memory [\d.]+ [MG]B for RNASEQ:QC \(liver\)/);
  expect(log).not.toMatch(/would set .*COUNT/);
  for (const row of rows) expect(row.memory).toBeGreaterThanOrEqual(OWN.memory);
  for (const { advice } of await decisionsOf(trial.session(), ALIGN))
    expect(advice).toMatchObject({ mode: "log-only", memoryBytes: OWN.memory });
  expect(await watched(trial.session())).toMatch(/cancelled[^]*exit [1-9]\n$/);
  expect(await site.unendedTasks("rnaseq")).toBe(0);
});

test("without a server, a static config cuts, keeps the results and the cache, and survives a missing ps", async () => {
  const offline = project("offline");
  cpSync(site.at("full/results/pipeline_info"), site.at("offline/results/pipeline_info"), { recursive: true });
  await site.sh("mkdir no-ps; ln -s /usr/bin/* no-ps; rm no-ps/ps");
  const env = {
    RUNCAST_DATA_DIR: undefined,
    KILLED_ONCE: "liver",
    INDEX_KILLED_ONCE: "1",
    REPORT_PATH: site.at("no-ps"),
  };
  const { result, attempts, log } = await offline.run(STATIC, env);
  expect(result).toEqual(expected.first);
  expect(attempts("ALIGN", "liver")).toMatchObject([CUT, OWN]);
  // With no time limit of its own to go back to, it gets a longer one.
  const [killed, retry] = attempts("INDEX");
  expect(retry).toMatchObject({ status: "COMPLETED", memory: OWN.memory });
  expect(retry.time).toBeGreaterThan(killed.time);
  expect(attempts("REPORT")).toMatchObject([{ exit: 1 }, { exit: 0 }]);
  expect(log).toMatch(/Runcast: set limits on \d+ of \d+ attempts, .* 5 failed under them/);

  expect(await offline.sh("runcast import runcast-*.jsonl --workflow offline")).toContain("0 rejected");
  await site.system.settle();
  const { decisions } = await site.system.post("/v1/decisions", { workflow: "offline", task: ALIGN, killed: true });
  expect(decisions).toMatchObject([{ subject: "liver", ownLimits: { memoryBytes: OWN.memory } }]);
  expect((await offline.run(`${PLAIN} -c runcast.config -resume`, env)).result).toEqual(expected.resumed);
});

describe("on Slurm", () => {
  let slurm: LocalSlurm;
  let cluster: Project;
  beforeAll(async () => {
    slurm = await startLocalSlurm();
    Object.assign(site.env, slurm.env);
    await site.sh("scontrol create PartitionName=quick Nodes=ALL MaxTime=30");
    cluster = project("cluster");
  });
  afterAll(() => slurm?.remove());

  test("jobs get what the log says, and one that outgrows its cut is killed and retried", async () => {
    const { result, attempts } = await cluster.run(withFlags(GLUED, "-profile cluster"), { GROWN: "lung" });
    expect(result).toEqual(expected.first);
    expect(attempts("ALIGN", "lung")).toMatchObject([
      { ...CUT, queue: "quick", status: "FAILED" },
      { ...OWN, queue: "normal", status: "COMPLETED" },
    ]);
    const killed = (await decisionsOf(cluster.session(), ALIGN)).filter(({ killedByAdvice }) => killedByAdvice);
    expect(killed).toMatchObject([{ subject: "lung", endReason: "memory" }]);

    // The site sends its short jobs to a partition that refuses them.
    expect(attempts("CALL", "liver").at(-1)).toMatchObject({ ...OWN, queue: "normal", status: "COMPLETED" });

    const [sort] = attempts("SORT", "liver");
    const [job] = await endedJobs(site, `--jobs=${sort.native_id}`);
    expect(job.mebibytes).toBe(6_144);
    expect(cluster.read(".nextflow.log")).toContain(`Runcast: set time ${job.minutes}m for RNASEQ:SORT (liver)`);
    const event = (await site.history("RNASEQ:SORT")).findLast(({ subject }) => subject === "liver");
    expect(event).toMatchObject({ limits: { seconds: 60 * job.minutes }, queue: { partition: "quick" } });

    const commentOf = ({ native_id }) => site.sh(`sacct -X -n -P --format=Comment --jobs=${native_id}`);
    expect(await commentOf(sort)).toBe("project 7 runcast:reported\n");
    expect(await commentOf(attempts("QC", "liver")[0])).toBe("project 7 runcast:reported\n");
    expect(await commentOf(attempts("ALIGN", "liver")[0])).toMatch(
      /^project 7 runcast:reported,resize,.*subject=liver/,
    );
  });

  test("a task counts once beside its row in sacct", async () => {
    await endedJobs(site, "");
    const learned = (await site.history()).length;
    await site.sh("runcast sync slurm");
    expect(await site.history()).toHaveLength(learned);
  });
});
