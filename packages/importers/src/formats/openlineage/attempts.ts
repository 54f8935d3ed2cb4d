import { digest } from "../../values/records.ts";
import type { RunHalf } from "./half.ts";

/** A start within this of a COMPLETE is the same run's next part. A later one is a run that was cleared or repeated. */
const NEXT_PART_MS = 60_000;

/** One execution of one job. A run id should name just one, but producers reuse it. */
export interface Attempt<Half extends RunHalf = RunHalf> {
  id: string;
  start: Half;
  /** The last word. Absent while it runs. */
  end?: Half;
  /** By time, with the start and the end. */
  halves: Half[];
}

function isStart({ status }: RunHalf): boolean {
  return status === "running";
}

/**
 * Sorts the messages of one run id into attempts. An end that follows no start is in none. The attempt that was heard
 * of first has the run id as its own, so that no id changes as more messages come.
 */
export function attemptsOf<Half extends RunHalf>(heard: Half[]): Attempt<Half>[] {
  const attempts: Attempt<Half>[] = [];
  const latestByJob = new Map<string, Attempt<Half>>();
  const startedJobs = new Set(heard.filter(isStart).map(jobOf));
  for (const half of inTimeOrder(heard)) {
    // Some producers rename a job between its start and its end.
    const latest = startedJobs.has(jobOf(half)) ? latestByJob.get(jobOf(half)) : attempts.at(-1);
    if (isStart(half) && (!latest || beginsAnother(latest.end, half))) {
      const attempt = { id: `${half.spec.id}#${digest([jobOf(half), half.timeMs])}`, start: half, halves: [half] };
      attempts.push(attempt);
      latestByJob.set(jobOf(half), attempt);
    } else if (latest) {
      latest.halves.push(half);
      if (!isStart(half)) latest.end = half;
      else if (latest.end && half.timeMs > latest.end.timeMs) latest.end = undefined;
    }
  }
  const starts = new Map(attempts.flatMap((attempt) => attempt.halves.filter(isStart).map((half) => [half, attempt])));
  const firstStart = heard.find(isStart);
  const first = firstStart && starts.get(firstStart);
  if (first) first.id = first.start.spec.id;
  return attempts;
}

function jobOf({ spec }: RunHalf): string {
  return JSON.stringify([spec.workflow, spec.task]);
}

function beginsAnother(end: RunHalf | undefined, start: RunHalf): boolean {
  return end !== undefined && (end.status !== "succeeded" || start.timeMs - end.timeMs > NEXT_PART_MS);
}

/** At one instant, a job's first start comes before an end, and an end before the start of its retry. */
function inTimeOrder<Half extends RunHalf>(halves: Half[]): Half[] {
  const firstStartsMs = new Map<string, number>();
  for (const half of halves.filter(isStart)) {
    firstStartsMs.set(jobOf(half), Math.min(half.timeMs, firstStartsMs.get(jobOf(half)) ?? half.timeMs));
  }
  const rank = (half: Half) => (!isStart(half) ? 1 : firstStartsMs.get(jobOf(half)) === half.timeMs ? 0 : 2);
  return halves.toSorted((a, b) => a.timeMs - b.timeMs || rank(a) - rank(b));
}
