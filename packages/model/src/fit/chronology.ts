import { statedSpan } from "../event-time.ts";
import { hashText } from "../hash.ts";
import type { Run } from "../journal.ts";
import { mean } from "../statistics.ts";

/** Starts this much more scattered than the ends were worked out backwards, from the time of reporting. */
const DERIVED_STARTS_RATIO = 1.2;

/**
 * The order in which to look for changes. It is that of the starts, because tasks that start together end in order of
 * duration, which would look like a slowdown. `byEnd` is in order of the ends.
 */
export function chronologyOf<R extends Run>(byEnd: readonly R[]): { runs: readonly R[]; timeOf: (run: R) => number } {
  const keyed = byEnd.map((run) => {
    const span = statedSpan(run.event);
    return span
      ? { run, atMs: span.startedAtMs, tie: hashText(run.event.id) }
      : { run, atMs: run.finishedAtMs, tie: 0 };
  });
  const endOf = (run: R) => run.finishedAtMs;
  if (scatterOf(keyed.map(({ atMs }) => atMs)) > DERIVED_STARTS_RATIO * scatterOf(byEnd.map(endOf)))
    return { runs: byEnd, timeOf: endOf };
  return {
    runs: keyed.sort((a, b) => a.atMs - b.atMs || a.tie - b.tie).map(({ run }) => run),
    timeOf: (run) => Math.min(statedSpan(run.event)?.startedAtMs ?? Infinity, endOf(run)),
  };
}

function scatterOf(times: readonly number[]): number {
  const centre = mean(times);
  return mean(times.map((time) => Math.abs(time - centre)));
}
