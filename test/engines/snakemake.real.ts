import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { snakemakeBin } from "../../infra/local/engines.ts";
import { findProgram } from "../../infra/local/programs.ts";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { eventually } from "../support/system.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";
import { run as execute } from "./support.ts";

const PLAIN = "snakemake --cores 8";
const WITH_PLUGIN = snippet("snakemake", "--logger runcast").trim();
const WITH_PROFILE = snippet("snakemake", "config snakemake").trim();

/** A site's profile, with a setting for one rule that Runcast's must not displace. */
const SITE_PROFILE = `executor: slurm
jobs: 8
slurm-init-seconds-before-status-checks: 3
seconds-between-status-checks: 1
scheduler: greedy
set-resources:
  call:
    slurm_extra: "'--nice=7'"
`;
const [USUAL_MIB, GROWN_MIB] = [250, 2900];
const ON_SLURM = "--profile ../site";

let slurm: LocalSlurm;
let site: Site;

/** Each sample's reads say how many MiB its alignment holds. Only the counted ones go on to the later rules. */
async function prepare(folder: string, samples: Record<string, number | string>, counted: string[]) {
  await site.sh(`mkdir -p ${folder}/reads && cp pipeline.smk ${folder}/Snakefile`);
  site.write(`${folder}/config.json`, JSON.stringify({ counted: counted.join(" ") }));
  for (const [sample, reads] of Object.entries(samples))
    site.write(`${folder}/reads/${sample}.fq`, `${reads}`.padEnd(99));
}

/** Gives the log, and what has to be the same with and without Runcast. */
async function run(folder: string, command: string, env = {}) {
  const log = await site.sh(`cd ${folder}\n${command} --configfile config.json && echo exit 0 || echo exit $?`, env);
  const result = {
    exit: Number(/exit (\d+)\n$/.exec(log)?.[1]),
    finished: Array.from(log.matchAll(/^Finished jobid: \d+ \(Rule: (\w+)\)/gm), ([, rule]) => rule).sort(),
    outputs: await site.sh(`cd ${folder} && grep -rs '' aligned calls counts | sort`),
  };
  expect(log).not.toMatch(/glue has failed|rejected|not reported|never awaited/);
  return { log, result, name: /this is the run (\S+)/.exec(log)?.[1] };
}

async function both(options: string, glued = WITH_PLUGIN, env = {}) {
  const [plain, advised] = await Promise.all([
    run("plain", `${PLAIN} ${options}`),
    run("advised", `${glued} ${options}`, env),
  ]);
  expect(advised.result, advised.log).toEqual(plain.result);
  return advised;
}

async function eventsOf(name?: string) {
  return (await site.history()).filter((event) => event.run === name);
}

/** What Slurm was asked for by the jobs of a run. */
async function requestsOf(log: string) {
  const ids = Array.from(log.matchAll(/SLURM jobid (\d+)/g), ([, id]) => id).join();
  await endedJobs(site, `--jobs=${ids}`);
  const rows = await site.sh(`sacct -X -n -P --units=M --format=TimelimitRaw,ReqMem,Comment,SubmitLine --jobs=${ids}`);
  return rows.match(/.+/g).map((row) => {
    const [minutes, memory, comment, command] = row.split("|");
    return { minutes: Number(minutes), megabytes: Number.parseFloat(memory), comment, command };
  });
}

beforeAll(async () => {
  slurm = await startLocalSlurm();
  site = await openSite(snakemakeBin());
  Object.assign(site.env, slurm.env);
  site.addProgram("align", 'hold $(cat "$1") && cat "$1"');
  // The executor starts each job's step without Slurm's variables, which a cluster in /etc/slurm does not need.
  site.addProgram("srun", `SLURM_CONF='${slurm.env.SLURM_CONF}' exec '${findProgram("srun")}' "$@"`);
  await site.sh("mkdir site");
  site.write("site/config.yaml", SITE_PROFILE);
});
afterAll(async () => {
  await slurm?.remove();
  await site?.close();
});

test("a local run is reported live, and importing its benchmarks counts nothing again", async () => {
  const samples = ["s1", "s2", "s3"];
  await prepare("first", Object.fromEntries(samples.map((sample) => [sample, USUAL_MIB])), samples);
  const { result, name, log } = await run("first", `${WITH_PLUGIN} --scheduler greedy`);
  expect(result.exit, log).toBe(0);
  await site.sh(`cd first && ${snippet("snakemake", "import benchmarks")}`);

  const [aligned, called] = [await site.history("align"), await site.history("call")];
  expect(aligned).toMatchObject(Array(3).fill({ run: name, inputs: { bytes: 99 }, limits: { seconds: 3600 } }));
  const [group] = await site.history("count+stream");
  expect(group.parents).toEqual([called.find(({ subject }) => subject === group.subject).id]);
  expect(await site.sh(`runcast watch --workflow rnaseq --run ${name}`)).toContain("succeeded");
});

describe("on Slurm, with and without the plugin", () => {
  test("the outputs are the same, although limits are cut and one cut kills", async () => {
    for (const folder of ["plain", "advised"])
      await prepare(folder, { healthy: USUAL_MIB, grown: GROWN_MIB }, ["healthy"]);
    const { result, log, name } = await both(ON_SLURM);
    expect(result).toMatchObject({ exit: 0, outputs: expect.stringContaining("4000 5000 60") });

    const requests = await requestsOf(log);
    const of = (job: string) => requests.filter(({ comment }) => comment.startsWith(job));
    const [[healthy], [killed, repeated]] = [of("rule_align_wildcards_healthy"), of("rule_align_wildcards_grown")];
    const [[call], [group]] = [of("rule_call"), of("rule_tally")];
    expect(log).toContain(`align (healthy) asks for ${healthy.minutes} min and ${healthy.megabytes} MB`);
    expect([healthy.minutes < 60, killed.megabytes < GROWN_MIB, call.megabytes < 5000], log).toEqual([
      true,
      true,
      true,
    ]);
    expect(repeated).toMatchObject({ minutes: 60, megabytes: 4000 });
    expect(call.command).toMatch(/--mem-per-cpu.*--nice=7/);
    const tally = (await eventsOf(name)).find(({ task }) => task === "count+stream");
    expect(tally).toMatchObject({ ownLimits: { memoryBytes: 3e10 }, limits: { memoryBytes: group.megabytes * 1e6 } });
    expect([healthy, repeated, call].map(({ comment }) => /runcast:reported(,resize)?/.exec(comment)[0])).toEqual([
      "runcast:reported,resize",
      "runcast:reported",
      "runcast:reported",
    ]);

    expect((await eventsOf(name)).filter(({ subject }) => subject === "grown")).toMatchObject([
      { endReason: "memory", ownLimits: { memoryBytes: 4e9 }, queue: { partition: "normal" } },
      { status: "succeeded", limits: { memoryBytes: 4e9 } },
    ]);
    const savings = JSON.parse(await site.sh(`runcast savings --workflow rnaseq --run ${name} --json`));
    expect(savings.total.made).toMatchObject({ attempts: 5, kills: 1 });
    expect(savings.total.made.advisedByteSeconds).toBeLessThan(savings.total.made.ownByteSeconds);
    expect(log).toContain(`runcast: ${savings.summary}`);
  });

  test("a second run finds nothing to do", async () => {
    expect((await both(ON_SLURM)).result).toMatchObject({ exit: 0, finished: [] });
  });

  test("a changed input reruns the same jobs, which may opt out or only log", async () => {
    await site.sh("echo | tee -a plain/reads/healthy.fq advised/reads/healthy.fq");
    const options = `${ON_SLURM} --until align call --set-resources align:runcast=off`;
    const { result, log } = await both(options, WITH_PROFILE, { ...site.scopedTokens, RUNCAST_LOG_ONLY: "1" });
    expect(result.finished).toEqual(["align", "call"]);
    expect(log.match(/(?<=runcast: ).* ask/g)).toEqual(["call (healthy) would ask"]);
    const requests = (await requestsOf(log)).map(({ minutes, megabytes }) => `${minutes} ${megabytes}`);
    expect(requests.sort()).toEqual(["60 4000", "60 5000"]);
  });

  test("accounting counts none of the reported jobs again", async () => {
    await site.sh("runcast sync slurm --workflow accounted");
    const accounted = (await site.history("align")).filter(({ workflow }) => workflow === "accounted");
    // The three of the plain runs.
    expect(accounted).toHaveLength(3);
  });
});

test("a workflow that fails has the same exit status, and is known to have failed", async () => {
  for (const folder of ["plain", "advised"]) site.write(`${folder}/reads/damaged.fq`, "x");
  const { result, name } = await both("--until align");
  expect(result.exit).toBe(1);
  expect(await eventsOf(name)).toContainEqual(expect.objectContaining({ subject: "damaged", status: "failed" }));
  await expect(site.sh(`runcast watch --workflow rnaseq --run ${name}`)).rejects.toThrow(/failed:\n.*failed/s);
});

describe("a rule that asks from the Snakefile", () => {
  async function runAlone(sample: string, mebibytes: number, workflow: string) {
    await prepare("helper", { [sample]: mebibytes }, []);
    site.write("helper/Snakefile", snippet("snakemake", "advised(").replace("rnaseq", workflow));
    return run("helper", `${PLAIN} aligned/${sample}.bam ${ON_SLURM}`);
  }

  test("is resized while it waits, and runs again under its own limits when that kills it", async () => {
    await site.sh("scontrol update PartitionName=normal State=DOWN");
    const running = runAlone("lung", GROWN_MIB, "late");
    try {
      await eventually("the job's mark", async () => (await site.sh("squeue --format=%k")).includes("resize"), 200_000);
      // The history comes only after the job was submitted.
      const history = (await site.history("align")).filter(({ subject }) => /^s\d/.test(subject));
      await site.system.post(
        "/v1/events",
        history.map((event) => ({ ...event, workflow: "late" })),
      );
      await site.system.settle();
      expect(await site.sh("runcast sync slurm --resize")).toContain(": set TimeLimit=");
    } finally {
      await site.sh("scontrol update PartitionName=normal State=UP");
    }
    await eventually("the job's start", async () => (await site.unendedTasks("late", "align")) > 0, 200_000);
    const { result, log, name } = await running;
    expect(result.exit, log).toBe(0);
    const [killed, repeated] = await eventsOf(name);
    expect(killed).toMatchObject({ endReason: "memory", advice: { mode: "on" }, ownLimits: { memoryBytes: 4e9 } });
    expect(killed.queue).toEqual({ partition: "normal", jobId: /SLURM jobid (\d+)/.exec(log)[1] });
    expect(killed.limits.memoryBytes).toBeLessThan(GROWN_MIB * 2 ** 20);
    expect(repeated).toMatchObject({ status: "succeeded", limits: { memoryBytes: 4e9 } });
  });

  test("keeps its own limits while Runcast hangs", async () => {
    const { result, log } = await site.whileHung(() => runAlone("liver", USUAL_MIB, "rnaseq"));
    expect(result.exit).toBe(0);
    expect(log.match(/jobs keep their own resources/g)).toHaveLength(1);
    expect(await requestsOf(log)).toMatchObject([{ minutes: 60, megabytes: 4000 }]);
  });
});

test("the example learns from its run", async () => {
  const { stdout } = await execute(process.execPath, ["--import", "tsx", "examples/snakemake/run.ts"]);
  expect(Number(/runtime=(\d+)/.exec(stdout)[1])).toBeLessThan(60);
});
