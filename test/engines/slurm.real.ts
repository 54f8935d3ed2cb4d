import { userInfo } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { openSite, type Site, snippet } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";

const MIB = 2 ** 20;
const OWN = { state: "COMPLETED", minutes: 120, mebibytes: 4000 };
const OPT_IN = snippet("slurm", "--comment=");
const OWN_JOB = snippet("slurm", "config sbatch");

let slurm: LocalSlurm;
let site: Site;

/** A job of four tasks. */
function writeJob({ mebibytesEach = 100, memory = "--mem=4000" } = {}) {
  site.write(
    "fold.sh",
    `#!/bin/sh\n#SBATCH -J fold --nodes=1 --ntasks=4\n#SBATCH --time=2:00:00 ${memory}\nsrun hold ${mebibytesEach}\n`,
  );
}

async function submit(command: string, env = {}) {
  const output = await site.sh(command, env);
  const [job] = await endedJobs(site, `--jobs=${/Submitted batch job (\d+)/.exec(output)[1]}`);
  return { ...job, output };
}

async function sync() {
  const output = await site.sh(snippet("slurm", "sync slurm"), { ...site.scopedTokens, RUNCAST_ASK_TOKEN: "" });
  await site.system.settle();
  return output;
}

beforeAll(async () => {
  slurm = await startLocalSlurm();
  site = await openSite();
  Object.assign(site.env, slurm.env, { USER: userInfo().username });
  await site.sh(snippet("slurm", "config slurm").replaceAll("/etc/slurm", slurm.folder));
  writeJob();
});
afterAll(async () => {
  await slurm?.remove();
  await site?.close();
});

test("with no history, jobs keep their own limits, and are learned once with their comment's inputs", async () => {
  expect(await sync()).toContain("no job ran");
  // As Nextflow submits a task. It ends while the other tests run.
  await site.sh(
    `sbatch -J signalled --time=1 --mem=100 --signal=B:USR2@30 --wrap="trap 'exit 140' USR2; sleep 600 & wait"`,
  );
  await site.sh(OPT_IN.repeat(12));
  expect(await endedJobs(site, "--name=fold")).toMatchObject(Array(12).fill(OWN));
  await sync();
  const passes = await site.sh(`
    : > passes
    runcast sync slurm --every 0.2s > passes 2>&1 &
    trap "kill $!" EXIT
    until [ "$(grep -c 'already known' passes)" -ge 2 ]; do kill -0 $!; sleep 0.1; done
    cat passes`);
  expect(passes).toMatch(/^0 accepted, 1\d already known, 0 rejected$/m);
  const runs = await site.history("fold");
  expect(runs).toHaveLength(12);
  expect(runs[0]).toMatchObject({
    inputs: { residues: 350, cpus: 4 },
    limits: { seconds: 7200, memoryBytes: 4000 * MIB },
  });
});

test("a job that opts in runs under lower limits, with memory for all four of its tasks", async () => {
  const job = await submit(OPT_IN);
  expect(job.output).toContain(`runcast: set --mem=${job.mebibytes}M`);
  expect(job.state).toBe("COMPLETED");
  expect(job.minutes).toBeLessThan(60);
  expect(job.mebibytes).toBeGreaterThan(400);
  expect(job.mebibytes).toBeLessThan(2000);
});

test.for([OPT_IN, OWN_JOB])("beside --mem-per-cpu, the memory is set per CPU: %s", async (command) => {
  writeJob({ memory: "--mem-per-cpu=1000" });
  const job = await submit(command);
  expect(job.state).toBe("COMPLETED");
  expect(job.minutes).toBeLessThan(60);
  expect(job.mebibytes).toBeGreaterThan(400);
  expect(job.mebibytes).toBeLessThan(2000);
});

test("a job is left alone unless it opts in, when only logging, and when it asks for less than the advice", async () => {
  writeJob();
  const [plain, logged, loggedOwn, small] = await Promise.all([
    submit("sbatch --comment=runcaster fold.sh"),
    submit(OPT_IN, { RUNCAST_LOG_ONLY: "1" }),
    submit(OWN_JOB, { RUNCAST_LOG_ONLY: "1" }),
    submit("sbatch --comment=runcast -J fold -N1 -n4 --mem=200 --wrap=true"),
  ]);
  expect(plain).toMatchObject({ ...OWN, output: expect.not.stringContaining("runcast") });
  for (const job of [logged, loggedOwn])
    expect(job).toMatchObject({ ...OWN, output: expect.stringContaining("would set --time") });
  expect(small).toMatchObject({ mebibytes: 200, output: expect.stringContaining("suggests --mem") });
});

test("a job's name and comment stay text", async () => {
  const env = { NAME: `a'b"c\\ $(touch ran) \`touch ran\``, COMMENT: "runcast:x=';touch%20ran;',y=%22%0A,z=1e999" };
  const job = await submit('sbatch -J "$NAME" --comment="$COMMENT" --wrap=true', env);
  expect(job.output).not.toContain("runcast:");
  expect(() => site.read("ran")).toThrow("ENOENT");
});

test("a job that outgrows its memory is killed, and gets more when it is submitted again", async () => {
  const { mebibytes: usual } = await submit(OPT_IN);
  writeJob({ mebibytesEach: Math.ceil((1.2 * usual) / 4) });
  const killed = await submit(OPT_IN);
  expect(killed.state).not.toBe("COMPLETED");
  await sync();
  expect((await site.history("fold")).at(-1)).toMatchObject({ status: "failed", endReason: "memory" });
  expect(await submit(OPT_IN)).toMatchObject({ state: "COMPLETED" });
});

test("a job that Nextflow's early signal ended has timed out", async () => {
  await endedJobs(site, "--name=signalled");
  await sync();
  expect(await site.history("signalled")).toMatchObject([{ status: "failed", endReason: "timeout" }]);
});

test("a saved report holds the same jobs", async () => {
  await sync();
  expect(await site.sh(snippet("slurm", "jobs.txt"))).toMatch(/^0 accepted, \d+ already known, 0 rejected/m);
  expect(await site.sh("sacct --json --starttime=now-1days > jobs.json; runcast import jobs.json")).toMatch(
    /^0 accepted/m,
  );
});

test.for(["whileHung", "whileStopped"])("jobs run as before: %s", async (outage) => {
  writeJob();
  const jobs = await site[outage](() => Promise.all([submit(OPT_IN), submit(OWN_JOB)]));
  for (const job of jobs)
    expect(job).toMatchObject({ ...OWN, output: expect.stringContaining("keeps its own limits") });
});
