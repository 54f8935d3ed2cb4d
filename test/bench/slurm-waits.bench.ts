// Our waits beside `squeue --start`, on a real Slurm that starts with no history. Bursts of jobs share eight slots.
// Both are asked about the same waiting jobs at the same moments, and are scored on the second half of the jobs.
import { setTimeout as sleep } from "node:timers/promises";
import type { Wait } from "@runcast/contract";
import { ascending, sortedQuantile } from "@runcast/model";
import { endedJobs } from "../engines/slurm-jobs.ts";
import { openSlurmSite } from "../engines/slurm-site.ts";
import { scatter } from "../support/runs.ts";
import { judge, printTable, sizesFromFlags, whole } from "./support/report.ts";

const { bursts } = sizesFromFlags({ bursts: 16 });
const SLOTS = 8;
/** A job takes 4 to 20 s of its one minute. */
const [LEAST_SECONDS, MOST_SECONDS] = [4, 20];
const SECONDS_PER_JOB = (LEAST_SECONDS + MOST_SECONDS) / 2 / SLOTS;
/** Time for a sync pass to report a burst, and for Slurm's backfill to plan it. */
const SETTLING_MS = 4_000;
const EPOCH = { SLURM_TIME_FORMAT: "%s" };

const site = await openSlurmSite({
  SchedulerParameters: "batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_resolution=1",
});

/** For each waiting job that both answer for: when each expects it to start, in seconds since 1970. */
async function expectedStarts() {
  const lines = (await site.sh("squeue --start --noheader --format='%i %S'", EPOCH)).match(/.+/g) ?? [];
  const answers = lines.map(async (line) => {
    const [jobId, slurms] = line.split(" ");
    const wait = await site.system.post<Wait>("/v1/wait", { queue: { cluster: "local", partition: "normal", jobId } });
    const atSeconds = Date.parse(wait.at) / 1000;
    const [ours, oursAtLatest] = [wait.waitSeconds, wait.quantiles?.p95].map(
      (seconds) => atSeconds + (seconds ?? Number.NaN),
    );
    return { jobId, atSeconds, slurms: Number(slurms), ours, oursAtLatest };
  });
  return Promise.all(answers);
}

try {
  const asked: Awaited<ReturnType<typeof expectedStarts>> = [];
  await site.beside("runcast sync slurm --every 1s", async () => {
    for (let burst = 0, job = 0; burst < bursts; burst++) {
      const size = Math.round(SLOTS * (1 + 3 * scatter(burst)));
      const nextAtMs = Date.now() + 1000 * size * SECONDS_PER_JOB * (0.9 + 0.4 * scatter(100 + burst));
      const lengths = Array.from(
        { length: size },
        () => LEAST_SECONDS + (MOST_SECONDS - LEAST_SECONDS) * scatter(job++),
      );
      await site.sh(lengths.map((s) => `sbatch -J work -c ${64 / SLOTS} --time=1 --wrap='sleep ${s}'`).join("\n"));
      await sleep(SETTLING_MS);
      if (burst >= bursts / 2) asked.push(...(await expectedStarts()));
      await sleep(nextAtMs - Date.now());
    }
    await endedJobs(site, "--name=work");
  });

  const report = await site.sh("sacct -X -n -P --name=work --format=JobID,Start", EPOCH);
  const starts = new Map(Array.from(report.matchAll(/(\d+)\|(\d+)/g), ([, jobId, start]) => [jobId, Number(start)]));
  const both = asked.filter(({ slurms, ours }) => slurms && ours);
  const median = (of: (answer: (typeof both)[number], start: number) => number) =>
    sortedQuantile(ascending(both.map((answer) => of(answer, starts.get(answer.jobId)!))), 0.5);
  const [ours, slurms] = (["ours", "slurms"] as const).map((who) => {
    const inTime = both.filter((answer) => starts.get(answer.jobId)! <= answer[who === "ours" ? "oursAtLatest" : who]);
    const errorSeconds = median((answer, start) => Math.abs(answer[who] - start));
    return {
      answers: asked.filter((answer) => answer[who]).length,
      errorSeconds,
      inTime: (100 * inTime.length) / both.length,
    };
  });
  console.log(
    `${asked.length} questions about ${starts.size} jobs; the median job had ${whole(median(({ atSeconds }, start) => start - atSeconds))} s left to wait`,
  );
  printTable(
    ["", "answers", "median error s", "% started by the p95, or by Slurm's time"],
    [
      ["runcast", ...Object.values(ours).map(whole)],
      ["squeue --start", ...Object.values(slurms).map(whole)],
    ],
  );
  judge([{ what: "median error, over Slurm's", value: ours.errorSeconds / slurms.errorSeconds, atMost: 1 }]);
} finally {
  await site.close();
}
