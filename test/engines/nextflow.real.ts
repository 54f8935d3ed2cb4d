import { readdirSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { nextflowJars } from "../../infra/local/engines.ts";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { eventually } from "../support/system.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";

const PER_PROCESS = snippet("nextflow", "import trace-");
const PER_TASK = snippet("nextflow", "--per-task");
const OWN = { time: "3h", memory: "2 GB" };
const ALIGN = "RNASEQ:ALIGN";
const TWELVE = Array.from({ length: 12 }, (_, index) => `s${index}:${40 + index}:0`);

/** What Nextflow's own launcher passes to Java. */
const OPENED =
  "lang io nio net util util.concurrent util.concurrent.locks util.concurrent.atomic util.regex nio.file.spi"
    .split(" ")
    .map((name) => `java.${name}`)
    .concat("sun.nio.ch", "sun.nio.fs");

const EXECUTORS = {
  // The tasks only sleep, so more are run at once than there are cores.
  local: "executor.cpus = 12\nexecutor.memory = '64 GB'",
  slurm:
    "process.executor = 'slurm'\nexecutor { pollInterval = '500ms'; queueStatInterval = '2s'; exitReadTimeout = '5s' }",
};

let site: Site;
let executor: keyof typeof EXECUTORS;

async function open(name: typeof executor) {
  executor = name;
  site = await openSite();
  const java = [
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
  ];
  site.addProgram("nextflow", `exec java ${java.join(" ")} -cp '${nextflowJars()}' nextflow.cli.Launcher "$@"`);
  const offline = { NXF_OFFLINE: "true", NXF_PLUGINS_DEFAULT: "false", NXF_DISABLE_CHECK_LATEST: "true" };
  Object.assign(site.env, offline, { NXF_ANSI_LOG: "false", NXF_HOME: site.at(".nextflow-home") });
}

/** Gives what was printed, and the rows of ALIGN in the run's trace. */
async function run(commands: string, samples: string[], { env = {}, params = {} } = {}) {
  const settings = Object.entries({ samples: samples.join(), ...params }).map(
    ([name, value]) => `params.${name} = '${value}'`,
  );
  site.write("nextflow.config", [...settings, EXECUTORS[executor]].join("\n"));
  const earlier = readdirSync(site.folder);
  const output = await site.sh(commands, env);
  const trace = readdirSync(site.folder).find((name) => name.startsWith("trace-") && !earlier.includes(name));
  const [names, ...rows] = site
    .read(trace)
    .trim()
    .split("\n")
    .map((line) => line.split("\t"));
  const tasks = rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
  return { output, trace, aligns: tasks.filter((task) => task.process === ALIGN) };
}

const attemptsOf = (aligns, sample: string) => aligns.filter(({ tag }) => tag === sample);
const minutesOf = (time: string) => 60 * Number(/(\d+)h/.exec(time)?.[1] ?? 0) + Number(/(\d+)m/.exec(time)?.[1] ?? 0);
const UNDER_OURS = {
  status: "COMPLETED",
  time: expect.stringMatching(/^\d+m$/),
  memory: expect.stringMatching(/^\d+ MB$/),
};

describe("with the local executor", () => {
  beforeAll(() => open("local"));
  afterAll(() => site?.close());

  test("a first run keeps the pipeline's limits, and the next runs under ours", async () => {
    expect((await run(PER_PROCESS, TWELVE)).aligns).toMatchObject(Array(12).fill({ ...OWN, status: "COMPLETED" }));
    await site.system.settle();
    expect((await run(PER_PROCESS, ["liver:45:0"])).aligns).toMatchObject([UNDER_OURS]);
    expect(new Set((await site.history(ALIGN)).map(({ run }) => run)).size).toBe(2);
  });

  test("the config can be made from the traces alone, or only as comments", async () => {
    await site.whileStopped(() => site.sh(snippet("nextflow", "--history")));
    expect(await site.sh("nextflow -c runcast.config config")).toContain(ALIGN);
    const logged = await site.sh("runcast config nextflow --workflow rnaseq --log-only");
    expect(logged).toMatch(/^\/\/ +withName: 'RNASEQ:ALIGN'/m);
    expect(logged).not.toMatch(/^process/m);
  });

  test("a process's short name is not answered from an unrelated namesake", async () => {
    await site.system.send(TWELVE.map((id) => ({ id, workflow: "other", task: "align", durationSeconds: 5_000 })));
    await site.system.settle();
    const answer = await site.system.post("/v1/predict", { workflow: "rnaseq", task: "ALIGN" });
    expect(JSON.stringify(answer)).toContain(ALIGN);
    expect(answer.seconds ?? 0).toBeLessThan(1_000);
  });

  test("per task, scoped tokens do, and a task reported live has its usage and counts once beside the trace", async () => {
    const { aligns, trace, output } = await run(PER_TASK, ["lung:45:0"], { env: site.scopedTokens });
    expect(output).not.toContain("WARN");
    expect(aligns).toMatchObject([UNDER_OURS]);
    const live = (await site.history(ALIGN)).at(-1);
    expect(live).toMatchObject({ subject: "lung", inputs: { bytes: 1000 } });
    expect(live.usage.peakMemoryBytes).toBeGreaterThan(45 * 2 ** 20);
    expect(await site.sh(`runcast import ${trace} --workflow rnaseq`)).toContain("0 accepted, 2 already known");
  });

  test("per task, a failure under our limits is retried under the pipeline's, whose own strategy then decides", async () => {
    const { aligns } = await run(PER_TASK, ["gut:45:0"], { params: { needs: "5 GB" } });
    expect(aligns.map(({ memory }) => memory)).toEqual([UNDER_OURS.memory, "2 GB", "4 GB"]);
  });

  test("per task, it can only log", async () => {
    const { aligns, output } = await run(PER_TASK, ["skin:45:0"], { env: { RUNCAST_LOG_ONLY: "1" } });
    expect(output).toMatch(/Runcast: would set time \d+m, memory \d+ MB for RNASEQ:ALIGN \(skin\)/);
    expect(aligns).toMatchObject([OWN]);
  });

  test("per task, a resumed run takes its tasks from the cache, whatever their limits were", async () => {
    const learned = (await site.history()).length;
    const { aligns } = await run(PER_TASK.replace("main.nf", "main.nf -resume"), ["skin:45:0"]);
    expect(aligns).toMatchObject([{ status: "CACHED" }]);
    expect(await site.history()).toHaveLength(learned);
  });

  test("per task, the pipeline runs as before while Runcast hangs", async () => {
    const { aligns, output } = await site.whileHung(() => run(PER_TASK, ["bone:45:0"]));
    expect(output.match(/Runcast: no answer/g)).toHaveLength(1);
    expect(aligns).toMatchObject([{ ...OWN, status: "COMPLETED" }]);
  });

  test("per task, a sample whose trimming took longer gets more time to align", async () => {
    const history = Array.from({ length: 120 }, (_, index) => {
      const [seconds, startMs] = [1 + ((index * 37) % 100) / 10, Date.now() - (130 - index) * 7_200_000];
      const sample = { workflow: "sized", run: `run-${index}`, subject: `past-${index}` };
      return [
        {
          ...sample,
          id: `trim-${index}`,
          task: "RNASEQ:TRIM",
          inputs: { cpus: 1 },
          startedAt: new Date(startMs),
          durationSeconds: seconds,
        },
        {
          ...sample,
          id: `align-${index}`,
          task: ALIGN,
          inputs: { cpus: 1, bytes: 1000 },
          startedAt: new Date(startMs + 20_000),
          durationSeconds: 300 * seconds,
        },
      ];
    });
    await site.system.send(history.flat());
    await site.system.settle();
    // At a high risk, the limit follows the prediction and not the longest run seen.
    const { aligns } = await run(PER_TASK.replace("rnaseq", "sized --risk 50%"), ["small:45:2", "large:45:8"]);
    const [small, large] = ["small", "large"].map((sample) => minutesOf(attemptsOf(aligns, sample)[0].time));
    expect(large).toBeGreaterThan(1.3 * small);
  });

  test("a run under way has a finish time, and nothing of it is left running after its end", async () => {
    const live = PER_PROCESS.replace("rnaseq", "rnaseq --live");
    site.write("gate", "");
    const running = run(live, ["heart:45:0", "brain:45:0"], { params: { gate: site.at("gate") } });
    const underWay = async () => (await site.system.post("/v1/runs", { workflow: "rnaseq" })).underWay;
    let id: string;
    try {
      id = await eventually("the run to be listed", async () => {
        const session = /Session UUID: (\S+)/.exec(site.read(".nextflow.log"))[1];
        return (
          site.read(".nextflow.log").includes("ALIGN (heart)") &&
          (await underWay()).find(({ run }) => run === session)?.run
        );
      });
      const forecast = JSON.parse(
        await site.sh(`runcast forecast --workflow rnaseq --run ${id} --json`, site.scopedTokens),
      );
      expect(forecast.quantiles.p95).toBeGreaterThan(0);
      expect(forecast.quantiles.p50).toBeLessThan(600);
    } finally {
      site.remove("gate");
      await running;
    }
    await site.system.settle();
    expect((await underWay()).map(({ run }) => run)).not.toContain(id);
  });
});

describe("on Slurm", () => {
  let slurm: LocalSlurm;
  beforeAll(async () => {
    slurm = await startLocalSlurm();
    await open("slurm");
    Object.assign(site.env, slurm.env);
  });
  afterAll(async () => {
    await slurm?.remove();
    await site?.close();
  });

  test("a first run keeps the pipeline's limits", async () => {
    expect((await run(PER_PROCESS, TWELVE)).aligns).toMatchObject(Array(12).fill({ ...OWN, status: "COMPLETED" }));
    await endedJobs(site, "");
    await site.system.settle();
  });

  test.for([
    // Without the import, so that the next form starts from the same history.
    ["process", PER_PROCESS.replace(/^runcast import.*/m, "")],
    ["task", PER_TASK],
  ])(
    "per %s, healthy tasks fit our limits, and one that outgrows them is killed and retried with more",
    async ([form, commands]) => {
      const usual = await site.system.post("/v1/limits", { workflow: "rnaseq", task: ALIGN, engine: "nextflow" });
      const outgrown = Math.ceil((1.1 * usual.memoryBytes) / 2 ** 20);
      const { aligns } = await run(commands, [`healthy-${form}:45:0`, `grown-${form}:${outgrown}:0`]);
      const healthy = attemptsOf(aligns, `healthy-${form}`);
      expect(healthy).toMatchObject([UNDER_OURS]);
      // Slurm may send Nextflow's signal 90 seconds before the limit.
      expect(minutesOf(healthy[0].time)).toBeGreaterThanOrEqual(3);
      const grown = attemptsOf(aligns, `grown-${form}`);
      expect([grown[0].status, grown.at(-1).status]).toEqual(["FAILED", "COMPLETED"]);
    },
  );

  test("per task, the pipeline runs as before with Runcast stopped", async () => {
    const { aligns } = await site.whileStopped(() => run(PER_TASK, ["bone:45:0"]));
    expect(aligns).toMatchObject([{ ...OWN, status: "COMPLETED" }]);
  });

  test("a task has one name, whether it came from the trace or from sacct", async () => {
    await endedJobs(site, "");
    await site.sh("runcast sync slurm --workflow rnaseq");
    expect(new Set((await site.history()).map(({ task }) => task))).toEqual(new Set(["RNASEQ:TRIM", ALIGN]));
  });
});
