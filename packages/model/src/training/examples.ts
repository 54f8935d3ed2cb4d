import { isSucceeded, type TaskEvent, type Usage } from "@runcast/contract";
import type { Context } from "../features/features.ts";
import { hashText } from "../numbers/hash.ts";
import { mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { killOf } from "../resources.ts";
import { startOf } from "../state/event-time.ts";
import { AGELESS_MS, type Run } from "../state/journal.ts";
import type { FitJob } from "./job.ts";

/** A training row. */
export interface Example {
  spec: TaskEvent;
  context: Context;
  seconds: number;
  usage: Usage | undefined;
  /** The task was killed or is still running, so `seconds` and any memory are only the least that it needs. */
  isLowerBound: boolean;
  run?: Run;
}

/** The rows are those without an age, then the `dated` ones in time order, and last the other lower bounds. */
export interface Examples {
  rows: Example[];
  dated: { from: number; to: number; timeOf: (run: Run) => number };
  runningCount: number;
}

export function examplesOf({ runs, killed, request }: FitJob): Examples {
  const timeouts = killed.filter((run) => run.event.endReason === "timeout" && !isHang(run, runs));
  const memoryKills = killed.filter((run) => run.event.endReason === "memory" && !isHang(run, runs));
  const hasAge = ({ finishedAtMs, isStraggler }: Run) => finishedAtMs !== AGELESS_MS && !isStraggler;
  const ended = [...runs, ...timeouts];
  const ageless = ended.filter((run) => !hasAge(run));
  const { inOrder, timeOf } = chronologyOf(ended.filter(hasAge).sort((a, b) => a.finishedAtMs - b.finishedAtMs));
  const endedIds = new Set(request.running?.length ? [...runs, ...killed].map(({ event }) => event.id) : []);
  const running = (request.running ?? [])
    .filter(({ event }) => !endedIds.has(event.id))
    .map(({ event, context, elapsedSeconds }) => {
      return { spec: event, context, seconds: elapsedSeconds, usage: undefined, isLowerBound: true };
    });
  return {
    rows: [...[...ageless, ...inOrder, ...memoryKills].map(exampleOf), ...running],
    dated: { from: ageless.length, to: ended.length, timeOf },
    runningCount: running.length,
  };
}

function exampleOf(run: Run): Example {
  const { event, context } = run;
  const example = { spec: event, context, run, seconds: event.durationSeconds ?? 0, usage: event.usage };
  if (isSucceeded(event)) {
    const { usage } = event;
    return { ...example, usage, isLowerBound: false };
  }
  const { resource, limit } = killOf(event)!;
  return resource === "seconds"
    ? { ...example, seconds: limit, usage: undefined, isLowerBound: true }
    : { ...example, usage: { peakMemoryBytes: limit }, isLowerBound: true };
}

/** Killed far beyond all that ever succeeded, while later runs went as usual: no limit would have been enough. */
function isHang({ event, finishedAtMs }: Run, runs: FitJob["runs"]): boolean {
  const { resource, limit } = killOf(event)!;
  if (runs.at(-1)!.finishedAtMs < finishedAtMs) return false;
  const useOf = ({ event }: Run) =>
    (resource === "seconds" ? event.durationSeconds : event.usage?.peakMemoryBytes) ?? 0;
  return !runs.some((run) => PARAMETERS.limits.hangFactor * useOf(run) >= limit);
}

/**
 * The order in which to look for changes. It is that of the starts, because tasks that start together end in order of
 * duration, which would look like a slowdown.
 */
function chronologyOf(byEnd: Run[]): { inOrder: Run[]; timeOf: (run: Run) => number } {
  const keyed = byEnd.map((run) => {
    const atMs = startOf(run);
    return atMs === undefined ? { run, atMs: run.finishedAtMs, tie: 0 } : { run, atMs, tie: hashText(run.event.id) };
  });
  const endOf = (run: Run) => run.finishedAtMs;
  // Starts that are more scattered than the ends were worked out backwards, from the time of reporting.
  if (scatterOf(keyed.map(({ atMs }) => atMs)) > PARAMETERS.regimes.derivedStartsRatio * scatterOf(byEnd.map(endOf)))
    return { inOrder: byEnd, timeOf: endOf };
  return {
    inOrder: keyed.sort((a, b) => a.atMs - b.atMs || a.tie - b.tie).map(({ run }) => run),
    timeOf: (run) => startOf(run) ?? endOf(run),
  };
}

function scatterOf(times: readonly number[]): number {
  const centre = mean(times);
  return mean(times.map((time) => Math.abs(time - centre)));
}
