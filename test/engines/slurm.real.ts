import { userInfo } from "node:os";
import { type DecisionList, isSucceeded, type QueueList, type Savings } from "@runcast/contract";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventually } from "../support/system.ts";
import { addNextflow } from "./nextflow-site.ts";
import { snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";
import { openSlurmSite, type SlurmSite } from "./slurm-site.ts";

const MIB = 2 ** 20;
const OWN = { state: "COMPLETED", minutes: 120, mebibytes: 4000 };
const OWN_LIMITS = { seconds: 7200, memoryBytes: 4000 * MIB };
const OPT_IN = snippet("slurm", "residues=350");
const OWN_JOB = snippet("slurm", "config sbatch");
const [SUBMIT_SCANS, RESIZE] = snippet("slurm", "--resize").replace("1m", "0.5s").split("\n");

let site: SlurmSite;

/** A job of four tasks. */
function writeJob({ work = "srun hold 100", options = "--time=2:00:00 --mem=4000" } = {}) {
  const head = `#SBATCH -J fold --nodes=1 --ntasks=4 --comment=runcast:residues=350\n#SBATCH ${options}`;
  site.write("fold.sh", `#!/bin/sh\n${head}\n${work}\necho "$SLURM_NTASKS tasks"\n`);
}

const jobIdIn = (output: string) => /Submitted batch job (\d+)/.exec(output)[1];

async function submit(command: string, env = {}) {
  const output = await site.sh(command, env);
  const [job] = await endedJobs(site, `--jobs=${jobIdIn(output)}`);
  return { ...job, output, result: site.read(`slurm-${job.id}.out`) };
}

/** With `cli_filter.lua`, and with `runcast config sbatch`. */
const submitBoth = (env = {}) => Promise.all([submit(OPT_IN, env), submit(OWN_JOB, env)]);

async function sync(options = "") {
  const tokens = options ? site.scopedTokens : { ...site.scopedTokens, RUNCAST_ASK_TOKEN: "" };
  const output = await site.sh(`${snippet("slurm", "sync slurm").trim()} ${options}`, tokens);
  await site.system.settle();
  return output;
}

const decisionsOn = async (task: string) => (await site.system.post<DecisionList>("/v1/decisions", { task })).decisions;

async function whileRailIs<Result>(mode: string, work: () => Promise<Result>): Promise<Result> {
  await site.system.post("/v1/rail", { mode });
  try {
    return await work();
  } finally {
    await site.system.post("/v1/rail", { clear: true });
  }
}

function expectCut(job: Awaited<ReturnType<typeof submit>>) {
  expect(job).toMatchObject({ state: "COMPLETED", result: "4 tasks\n" });
  expect(job.minutes).toBeLessThan(60);
  expect(job.mebibytes).toBeGreaterThan(400);
  expect(job.mebibytes).toBeLessThan(2000);
}

beforeAll(async () => {
  site = await openSlurmSite();
  await site.sh(snippet("slurm", "config slurm").replaceAll("/etc/slurm", site.slurm.folder));
  await site.sh("sacctmgr --immediate add qos short MaxWall=30 MaxTRESPerJob=mem=9000");
  writeJob();
});
afterAll(() => site?.close());

describe("at submission", () => {
  test("with no history, jobs keep their own limits, and are learned once with their comment's inputs", async () => {
    expect(await sync()).toContain("no job ran");
    // As Nextflow submits a task. It ends while the other tests run.
    await site.sh(
      `sbatch -J signalled --time=1 --mem=100 --signal=B:USR2@30 --wrap="trap 'exit 140' USR2; sleep 600 & wait"`,
    );
    await site.sh("sbatch --array=1-11 --time=3:00:00 --mem=2G --wrap='hold 1'");
    await site.sh(OPT_IN.repeat(6));
    expect(await endedJobs(site, "--name=fold", { count: 6 })).toMatchObject(Array(6).fill(OWN));
    await endedJobs(site, "--name=wrap", { count: 11 });
    await sync();
    expect(await sync()).toMatch(/ 1\d already known, 0 rejected$/m);
    const runs = await site.history("fold");
    expect(runs).toHaveLength(6);
    expect(runs[0]).toMatchObject({ inputs: { residues: 350, cpus: 4 }, limits: OWN_LIMITS, ownLimits: OWN_LIMITS });
  });

  test("a job gives the same result with and without a cut, and the cut is recorded with its saving", async () => {
    const [plain, jobs] = await Promise.all([submit("sbatch --comment=runcaster fold.sh"), submitBoth()]);
    expect(plain).toMatchObject({ ...OWN, result: "4 tasks\n", output: expect.not.stringContaining("runcast") });
    for (const job of jobs) expectCut(job);
    expect(jobs[0].output).toContain(`runcast: set --time=${jobs[0].minutes} --mem=${jobs[0].mebibytes}M`);
    await sync();
    const advice = { mode: "on", memoryBytes: jobs[0].mebibytes * MIB, reason: expect.stringMatching(/\w \w/) };
    const decision = { ownLimits: OWN_LIMITS, advice, limits: { memoryBytes: advice.memoryBytes } };
    expect((await decisionsOn("fold")).slice(0, 2)).toMatchObject([decision, decision]);
    const { total, summary } = JSON.parse(await site.sh("runcast savings --json")) as Savings;
    expect(total.made).toMatchObject({ changed: 2, kills: 0 });
    expect(total.made.advisedByteSeconds).toBeLessThan(total.made.ownByteSeconds);
    expect(await sync("--resize")).toContain(summary);
  });

  test("beside --mem-per-cpu, the memory is set per CPU", async () => {
    writeJob({ options: "--time=2:00:00 --mem-per-cpu=1000" });
    for (const job of await submitBoth()) expectCut(job);
  });

  test("a limit that the job does not state is set only where its QOS allows", async () => {
    await site.sh("sacctmgr --immediate add qos tiny MaxTRESPerJob=mem=300");
    const { inputs: _, ...run } = (await site.history("fold"))[0];
    const inputs = { user: userInfo().username, cpus: 1, nodes: 1, partition: "normal", qos: "tiny" };
    await site.system.send([0, 1, 2].map((at) => ({ ...run, id: `tiny-${at}`, task: "unstated", inputs })));
    await site.system.settle();
    site.write("unstated.sh", "#!/bin/sh\n#SBATCH -J unstated --qos=tiny\n");
    const commands = ["sbatch --comment=runcast unstated.sh", OWN_JOB.replaceAll("fold", "unstated")];
    for (const job of await Promise.all(commands.map((command) => submit(command)))) {
      expect(job).toMatchObject({ mebibytes: 500, output: expect.stringContaining("suggests --mem") });
      expect(job.minutes).toBeLessThan(60);
    }
  });

  test("a job keeps its own limits where the history is of other work", async () => {
    writeJob();
    const runs = await site.history("fold");
    const others = runs.map((run) => ({
      ...run,
      id: `ada/${run.id}`,
      task: "adas",
      inputs: { ...run.inputs, user: "ada" },
    }));
    await site.system.send(others);
    await site.system.settle();
    const [wrapped, othersName, moreTasks] = await Promise.all([
      submit("sbatch --comment=runcast --time=3:00:00 --mem=2G --wrap='hold 200'"),
      submit("sbatch -J adas --comment=runcast:residues=350,user=ada --time=3:00:00 fold.sh"),
      submit("sbatch --ntasks=8 fold.sh"),
    ]);
    expect(wrapped).toMatchObject({ state: "COMPLETED", minutes: 180, mebibytes: 2048 });
    expect(othersName).toMatchObject({ ...OWN, minutes: 180 });
    expect(moreTasks).toMatchObject(OWN);
  });

  test("a job is left alone when only logging, and when the guard rails say so", async () => {
    const submitted = (env = {}) => Promise.all([OPT_IN, OWN_JOB].map((command) => site.sh(command, env)));
    const logged = [...(await submitted({ RUNCAST_LOG_ONLY: "1" })), ...(await whileRailIs("log-only", submitted))];
    const stopped = await whileRailIs("off", submitted);
    const ids = [...logged, ...stopped].map(jobIdIn);
    expect(await endedJobs(site, `--jobs=${ids.join(",")}`, { count: 6 })).toMatchObject(Array(6).fill(OWN));
    for (const output of logged) expect(output).toContain("would set --time");
    for (const output of stopped) expect(output).toContain("keeps its own limits");
    await sync();
    expect((await site.system.post<Savings>("/v1/savings", {})).total.wouldHave.changed).toBe(4);
  });

  test("a job's name and comment stay text", async () => {
    const COMMENT = "a\"b runcast:x=';touch%20ran;',y=%22%0A,z=1e999 c";
    const env = { NAME: `a'b"c\\ $(touch ran) \`touch ran\``, COMMENT };
    const job = await submit('sbatch -J "$NAME" --comment="$COMMENT" --wrap=true', env);
    const [comment] = await site.squeue(`--states=all --jobs=${job.id} --format=%k`);
    expect(comment.replace(/,advice\.mode=on\S*/, "")).toBe(COMMENT);
    expect(comment).toContain("advice.mode=on");
    expect(() => site.read("ran")).toThrow("ENOENT");
  });

  test("a job that outgrows its cut is killed, and gets more when it is submitted again", async () => {
    writeJob({ work: "hold 2000" });
    const killed = await submit(OPT_IN);
    expect(killed.mebibytes).toBeLessThan(2000);
    expect(killed.state).not.toBe("COMPLETED");
    await sync();
    expect((await decisionsOn("fold"))[0]).toMatchObject({ endReason: "memory", killedByAdvice: true });
    expect(await submit(OPT_IN)).toMatchObject({ state: "COMPLETED" });
  });

  test.for(["whileHung", "whileStopped"])("jobs run as before: %s", async (outage) => {
    writeJob();
    for (const job of await site[outage](submitBoth))
      expect(job).toMatchObject({ ...OWN, output: expect.stringContaining("; the job keeps its own limits") });
  });
});

describe("from accounting", () => {
  test("a job that Nextflow's early signal ended has timed out", async () => {
    await endedJobs(site, "--name=signalled");
    await sync();
    expect(await site.history("signalled")).toMatchObject([{ status: "failed", endReason: "timeout" }]);
  });

  test("a saved report holds the same jobs", async () => {
    expect(await site.sh(snippet("slurm", "jobs.txt"))).toMatch(/^0 accepted, \d+ already known, 0 rejected/m);
    expect(await site.sh("sacct --json --starttime=now-1days > jobs.json; runcast import jobs.json")).toMatch(
      /^0 accepted/m,
    );
  });
});

describe("in the queue", () => {
  // None of this needs an administrator.
  beforeAll(() => site.sh('sed -i /CliFilterPlugins/d "$SLURM_CONF"').then(() => {}));

  const blockNode = async () => {
    await site.sh("sbatch -J blocker --mem=64000 --wrap='sleep 600'");
    await site.running(1, "--name=blocker");
  };
  const queueIs = (counts: object) =>
    eventually(`the queue to be ${JSON.stringify(counts)}`, async () => {
      expect((await site.system.post<QueueList>("/v1/queues", {})).queues).toMatchObject([counts]);
      return true;
    });
  const limitsOf = async (id: string) => (await site.squeue(`--jobs=${id} --format='%l %m'`))[0];

  test("a job is counted from when it may start until it is cancelled", async () => {
    await blockNode();
    const commands = ["-J waits", "-J waits --array=1-3", "-J waits --hold"];
    const ids = (await site.sh(commands.map((options) => `sbatch --parsable ${options} --wrap=true`).join("\n"))).split(
      "\n",
    );
    await site.beside("runcast sync slurm --every 0.5s", async () => {
      await queueIs({ cluster: "local", partition: "normal", waiting: 4, running: 1 });
      await site.sh(`scontrol release ${ids[2]}`);
      await queueIs({ waiting: 5 });
      await site.sh(`scontrol hold ${ids[2]}`);
      await queueIs({ waiting: 4 });
      await site.sh(`scancel ${ids[0]} ${ids[1]}_2`);
      await queueIs({ waiting: 2 });
      await site.sh(`scontrol release ${ids[2]}; scancel --name=blocker`);
      await eventually("three ends", async () => (await site.history("waits")).filter(isSucceeded).length === 3);
      await queueIs({ waiting: 0, running: 0 });
    });
  });

  test("a first run's jobs are cut once the first have ended, and more of them then run at once", async () => {
    const gate = "until [ $SLURM_ARRAY_TASK_ID -le 2 -o -e scan-gate ]; do sleep 0.2; done";
    site.write("scan.sh", `#!/bin/sh\n#SBATCH -J scan --time=2:00:00 --mem=24000\nhold 50\n${gate}\n`);
    await site.sh(SUBMIT_SCANS);
    await site.beside(RESIZE, async (output) => {
      await site.running(6, "--name=scan");
      await eventually("the last change", () => /^job \d+_8: set .*MinMemoryNode=\d+$/m.test(output()));
    });
    site.write("scan-gate", "");
    const jobs = await endedJobs(site, "--name=scan", { count: 8 });
    expect(jobs.map(({ state }) => state)).toEqual(Array(8).fill("COMPLETED"));
    expect(jobs.filter(({ id }) => /_[5-8]$/.test(id)).map(({ mebibytes }) => mebibytes < 4000)).toEqual(
      Array(4).fill(true),
    );
    await sync();
    const cuts = (await decisionsOn("scan")).filter(({ limits }) => limits.memoryBytes < 4000 * MIB);
    expect(cuts.length).toBeGreaterThanOrEqual(4);
    for (const { status, ownLimits, limits, resizes } of cuts) {
      expect([status, ownLimits]).toEqual(["succeeded", { seconds: 7200, memoryBytes: 24_000 * MIB }]);
      expect(resizes.at(-1)).toMatchObject({ limits, advice: { mode: "on" } });
    }
  });

  test("a cut is only logged on request, and is undone as far as the QOS allows", async () => {
    await blockNode();
    const queued = async (comment: string) => jobIdIn(await site.sh(`sbatch --comment=${comment} --array=1 scan.sh`));
    const [free, bound, optedOut] = [
      await queued("runcast:resize"),
      await queued("runcast:resize"),
      await queued("runcast:x=1"),
    ];
    await eventually("the jobs to be eligible", async () => (await sync()).includes("3 waiting"));
    expect(await sync("--resize --log-only")).toContain(`job ${free}_1: would set TimeLimit=`);
    expect(await sync("--resize --log-only")).not.toContain("would set");
    expect(await limitsOf(free)).toBe("2:00:00 24000M");

    expect((await sync("--resize")).match(/: set /g)).toHaveLength(2);
    await site.sh(`scontrol update JobId=${bound} QOS=short`);
    await whileRailIs("off", () => sync("--resize"));
    const limits = await Promise.all([free, bound, optedOut].map(limitsOf));
    expect(limits).toEqual(["2:00:00 24000M", "30:00 9000M", "2:00:00 24000M"]);
    await site.sh("scancel --name=scan; scancel --name=blocker");
  });

  test("a job that starts just before its change is no error, and its comment tells what it got", async () => {
    await blockNode();
    site.remove("scan-gate");
    const id = jobIdIn(await site.sh("sbatch --comment=runcast:resize --array=3 scan.sh"));
    const scontrol = (await site.sh("command -v scontrol")).trim();
    const letItStart = `scancel --name=blocker; until squeue -h -j ${id} -t R | grep -q .; do sleep 0.1; done`;
    site.addProgram("scontrol", `[ "$1" != update ] || { ${letItStart}; }\nexec ${scontrol} "$@"`);
    const output = await sync("--resize").finally(() => site.remove("bin/scontrol"));
    expect(output).toMatch(/: set TimeLimit=\d+$/m);
    expect(output).not.toContain("runcast:");
    const [shown] = await site.squeue(`--jobs=${id} --format='%m %k'`);
    expect(shown).toMatch(/^24000M .*set\.seconds/);
    expect(shown).not.toContain("set.memoryBytes");
    await site.sh(`scancel ${id}`);
  });

  test("Nextflow's waiting tasks are cut, one that is killed is retried, and each counts once", async () => {
    addNextflow(site);
    const executor = "executor { pollInterval = '500ms'; queueStatInterval = '2s'; exitReadTimeout = '5s' }";
    site.write("slurm.config", `process.executor = 'slurm'\n${executor}\n`);
    await site.sh("runcast config nextflow --workflow first > runcast.config");
    await site.beside(RESIZE, async () => {
      const run = site.sh("nextflow run first-run.nf -c slurm.config -c runcast.config -with-trace trace.txt");
      const openGates = async () => {
        await site.running(6, "");
        site.write("gate", "");
        await eventually("its kill", async () => (await site.history("SURPRISE")).some(({ endReason }) => endReason));
        site.write("second-gate", "");
      };
      await Promise.all([run, openGates()]);
    });
    await sync("--workflow first");
    expect(await site.sh("runcast import trace.txt --workflow first")).toMatch(/^0 accepted/m);
    const scans = await site.history("SCAN");
    expect(scans.map(({ status }) => status)).toEqual(Array(8).fill("succeeded"));
    const cuts = (await decisionsOn("SCAN")).filter(({ limits }) => limits.memoryBytes < 4000 * MIB);
    expect(cuts.length).toBeGreaterThanOrEqual(4);
    for (const { status, ownLimits, limits, resizes } of cuts) {
      expect([status, ownLimits.memoryBytes, resizes.at(-1).limits]).toEqual(["succeeded", 24 * 2 ** 30, limits]);
    }
    expect((await site.history("SURPRISE")).filter(({ subject }) => subject === "5")).toMatchObject([
      { status: "failed", endReason: "memory" },
      { status: "succeeded", limits: { memoryBytes: 30 * 2 ** 30 } },
    ]);
    expect((await site.history()).filter(({ task }) => /SCAN|SURPRISE/.test(task))).toHaveLength(14);
  });
});
