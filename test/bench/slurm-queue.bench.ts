// How long `wait` and a pass of `sync slurm` take on a real Slurm with a long queue, beside squeue itself.
import type { Wait } from "@runcast/contract";
import { ascending, sortedQuantile } from "@runcast/model";
import { endedJobs } from "../engines/slurm-jobs.ts";
import { openSlurmSite } from "../engines/slurm-site.ts";
import { eventually } from "../support/system.ts";
import { judge, printTable, sizesFromFlags, type Target } from "./support/report.ts";

const { jobs: mostJobs } = sizesFromFlags({ jobs: 10_000 });
const PASSES = 3;
const PAUSE_MS = 100;
const SUBMITTED_AT_ONCE = 500;

// Slurm does not try to start each job as it is submitted, which would make filling the queue quadratic.
const site = await openSlurmSite({ MaxJobCount: 2 * mostJobs + 100, SchedulerParameters: "defer,sched_interval=10" });

async function medianMs(times: number, work: () => Promise<unknown>): Promise<number> {
  const durations: number[] = [];
  while (durations.length < times) {
    const startedAtMs = performance.now();
    await work();
    durations.push(performance.now() - startedAtMs);
  }
  return sortedQuantile(ascending(durations), 0.5);
}

/** A pass of a sync that keeps running, once it has reported the queue. */
function laterPassMs(options: string): Promise<number> {
  return site.beside(`runcast sync slurm --every ${PAUSE_MS / 1000}s ${options}`, async (output) => {
    const passes = () => output().match(/ waiting, /g)?.length ?? 0;
    const nextPass = (done = passes()) => eventually("a pass", () => passes() > done);
    await nextPass();
    return (
      (await medianMs(1, async () => {
        for (let pass = 0; pass < PASSES; pass++) await nextPass();
      })) /
        PASSES -
      PAUSE_MS
    );
  });
}

try {
  await site.sh("sbatch -J earlier --array=1-50 --wrap=true");
  await endedJobs(site, "--name=earlier");
  await site.sh("sbatch -J blocker --mem=64000 --wrap='sleep 14000'");
  await site.running(1, "--name=blocker");
  const columns: Record<string, number>[] = [];
  const targets: Target[] = [];
  const sizes = [Math.ceil(mostJobs / 10), mostJobs];
  let [queued, jobId] = [0, ""];
  for (const size of sizes) {
    while (queued < size) {
      const count = Math.min(SUBMITTED_AT_ONCE, size - queued);
      const submit = "sbatch --parsable -J work --time=60 --mem=4000 --comment=runcast:resize,subject={} --wrap=true";
      jobId = (await site.sh(`seq ${count} | xargs -P2 -I{} ${submit}`)).match(/\d+/g)!.at(-1)!;
      queued += count;
    }
    const firstPass = await medianMs(1, () => site.sh("runcast sync slurm"));
    await site.system.settle();
    const ask = async () => {
      const wait = await site.system.post<Wait>("/v1/wait", {
        queue: { cluster: "local", partition: "normal", jobId },
      });
      if (wait.waitSeconds === null || wait.jobsAhead! < 0.9 * size)
        throw new Error(`a wrong answer: ${JSON.stringify(wait)}`);
    };
    const column = {
      "squeue, all jobs": await medianMs(PASSES, () => site.sh("squeue > /dev/null")),
      "squeue --start, one job": await medianMs(20, () => site.sh(`squeue --start --jobs=${jobId}`)),
      "the method wait": await medianMs(20, ask),
      "runcast wait JOB": await medianMs(PASSES, () => site.sh(`runcast wait ${jobId}`)),
      "sync, first pass": firstPass,
      "sync, later pass": await laterPassMs(""),
      "sync --resize, asking for every job": await laterPassMs("--resize"),
    };
    columns.push(column);
    targets.push({
      what: `${size} jobs: wait, over squeue --start`,
      value: column["the method wait"] / column["squeue --start, one job"],
      atMost: 1,
    });
  }
  printTable(
    ["ms", ...sizes.map((size) => `${size} jobs`)],
    Object.keys(columns[0]).map((name) => [name].concat(columns.map((column) => column[name].toFixed(1)))),
  );
  const growth = columns[1]["sync, later pass"] / columns[0]["sync, later pass"];
  judge([...targets, { what: "a later pass, with ten times the jobs", value: growth, atMost: 12 }]);
} finally {
  await site.close();
}
