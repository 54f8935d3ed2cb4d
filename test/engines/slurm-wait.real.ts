import { afterAll, beforeAll, expect, test } from "vitest";
import { type LocalSlurm, startLocalSlurm } from "../../infra/local/slurm.ts";
import { eventually } from "../support/system.ts";
import { openSite, type Site } from "./site.ts";
import { endedJobs } from "./slurm-jobs.ts";

let slurm: LocalSlurm;
let site: Site;

beforeAll(async () => {
  slurm = await startLocalSlurm();
  site = await openSite();
  Object.assign(site.env, slurm.env);
});
afterAll(async () => {
  await slurm?.remove();
  await site?.close();
});

test("runcast wait answers for a queued job and for a script, and compares partitions", async () => {
  site.write("fold.sh", "#!/bin/sh\n#SBATCH -J fold --time=1:00:00 --mem=100\ntrue\n");
  await expect(site.sh("runcast wait fold.sh")).rejects.toThrow("no job is known to have started in normal");
  await site.sh(`
    for each in "fast MaxTime=120" "debug MaxTime=10" "unused"; do scontrol create PartitionName=$each Nodes=ALL; done
    sbatch --partition=fast fold.sh`);
  await endedJobs(site, "--name=fold");

  // One job takes the whole node, so the next two wait.
  await site.sh("sbatch -J whole --cpus-per-task=64 --time=60 --mem=100 --wrap='sleep 600'");
  await eventually("the node to be full", async () => (await site.sh("squeue -h -t RUNNING")).includes("whole"));
  const [, second] = (await site.sh("sbatch --parsable fold.sh; sbatch --parsable fold.sh")).match(/\d+/g);
  const held = (await site.sh("sbatch --parsable --hold fold.sh")).trim();
  await eventually("the queue to be known", async () => {
    await site.sh("runcast sync slurm");
    return /local +normal +2 +1 /.test(await site.sh("runcast wait"));
  });

  expect(await site.sh(`runcast wait ${second}`)).toMatch(
    /^Starts in .*\nVery likely within .*Behind 1 job in normal/s,
  );
  expect(JSON.parse(await site.sh("runcast wait fold.sh --json"))).toMatchObject({
    waitSeconds: expect.any(Number),
    jobsAhead: 2,
    queue: { cluster: "local", partition: "normal" },
  });
  const comparison = await site.sh("runcast wait fold.sh --partition debug,normal,unused,fast");
  expect(comparison).toMatch(/result in\nfast +\d.*\nnormal +\d.*\ndebug +- .*\nunused +- /);
  expect(comparison).toContain("debug allows at most 10m 00s\nunused has had no job");
  await expect(site.sh(`runcast wait ${held}`)).rejects.toThrow("is held");
  await expect(site.sh("runcast wait fold.sh --partition nowhere")).rejects.toThrow('no partition "nowhere"');
});
