import type { TaskEvent } from "@runcast/contract";
import { JUDGED_RUNS } from "../bounds.ts";
import { AGELESS_MS, startOf } from "../features/event-time.ts";
import type { Context } from "../features/features.ts";
import { hashText } from "../numbers/hash.ts";
import { largestOf, mean } from "../numbers/statistics.ts";
import { isHang, killOf } from "../resources.ts";
import type { FitJob, Run } from "./job.ts";

/** A training row. */
export interface Example {
  event: TaskEvent;
  context: Context;
  seconds: number;
  run?: Run;
}

/** The succeeded runs without an age, those from `datedFrom` on in order of time, and then the lower bounds. */
export interface Examples {
  rows: Example[];
  datedFrom: number;
  boundsFrom: number;
}

/** The runs that were killed at their time limit, without those that hung. */
export function timeoutsAmong(all: readonly Run[], succeeded: FitJob["runs"]): Run[] {
  const longestSeconds = largestOf(succeeded.map(({ event }) => event.durationSeconds));
  return all
    .filter(({ event, finishedAtMs }) => {
      const kill = killOf(event);
      if (kill?.resource !== "seconds" || kill.limit === 0) return false;
      return !isHang(kill.limit, longestSeconds, {
        isOvertaken: finishedAtMs < succeeded.at(-1)!.finishedAtMs,
        wasKilled: true,
      });
    })
    .slice(-JUDGED_RUNS);
}

export function examplesOf({ runs, timeouts, request }: FitJob): Examples {
  const hasAge = ({ finishedAtMs, isStraggler }: Run) => finishedAtMs !== AGELESS_MS && !isStraggler;
  const ageless = runs.filter((run) => !hasAge(run));
  const succeeded = [...ageless, ...inChronology(runs.filter(hasAge))].map((run) => ({
    event: run.event,
    context: run.context,
    seconds: run.event.durationSeconds,
    run,
  }));
  const killed = timeouts.map(({ event, context }) => ({
    event,
    context,
    seconds: killOf(event)!.limit,
  }));
  const endedIds = new Set(request.running?.length ? [...runs, ...timeouts].map(({ event }) => event.id) : []);
  const running = (request.running ?? [])
    .filter(({ event }) => !endedIds.has(event.id))
    .map(({ event, context, elapsedSeconds }) => ({ event, context, seconds: elapsedSeconds }));
  return { rows: [...succeeded, ...killed, ...running], datedFrom: ageless.length, boundsFrom: runs.length };
}

/** By start, because tasks that start together end in order of duration, which would look like a slowdown. */
function inChronology<Each extends Run>(byFinish: Each[]): Each[] {
  const keyed = byFinish.map((run) => ({ run, startMs: startOf(run) ?? run.finishedAtMs }));
  // Starts that are far more scattered than the ends were worked out backwards, from the time of reporting.
  if (scatterOf(keyed.map(({ startMs }) => startMs)) > 2 * scatterOf(byFinish.map(({ finishedAtMs }) => finishedAtMs)))
    return byFinish;
  return keyed
    .sort((a, b) => a.startMs - b.startMs || hashText(a.run.event.id) - hashText(b.run.event.id))
    .map(({ run }) => run);
}

function scatterOf(times: readonly number[]): number {
  const centre = mean(times);
  return mean(times.map((time) => Math.abs(time - centre)));
}
