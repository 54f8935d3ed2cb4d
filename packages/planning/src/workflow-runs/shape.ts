import { type Attempt, ascending, groupBy, largestOf, median, type RunLog, sum, withoutRetried } from "@runcast/model";

/** A shorter gap is never taken for a pause unless something shows that it was one. */
const MIN_UNEXPLAINED_PAUSE_MS = 3_600_000;
const MAX_PAUSES = 10;

/** A task that succeeded. Times are in seconds on its run's clock, which stands still while the run is paused. */
export interface Span {
  task: string;
  subject?: string;
  /** Its CPUs, or 1. */
  width: number;
  submitted: number;
  start: number;
  end: number;
  overhead: number;
}

/** How a run went, or has gone so far. */
export interface Shape {
  /** In the order of their submission. */
  spans: Span[];
  /** The same by task type, in the order of their last ends. The tasks of one type in one run are a stage. */
  stages: Map<string, Span[]>;
  /** In ascending order. */
  ends: Float64Array;
  /** Up to its latest event. */
  seconds: number;
  /** The longest time in which its events showed nothing going on. */
  longestSilence: number;
  wasPaused: boolean;
  secondsAt: (timeMs: number) => number;
}

const shapes = new WeakMap<RunLog, { state: string; shape: Shape }>();

/** It is kept until the run changes. */
export function shapeOf(log: RunLog): Shape {
  const { firstMs, lastMs, openedMs, reportsStarts } = log.facts;
  const state = `${log.revision} ${firstMs} ${openedMs}`;
  const known = shapes.get(log);
  if (known?.state === state) return Object.assign(known.shape, { seconds: known.shape.secondsAt(lastMs) });

  const succeeded = log.succeeded().sort((a, b) => a.submittedMs - b.submittedMs);
  const gaps = gapsBetween(succeeded.concat(log.unsuccessful()));
  const pauses = pausesAmong(gaps, log, succeeded);
  const secondsAt = (timeMs: number) =>
    pauses.reduce((ms, { fromMs, toMs }) => ms - Math.max(0, Math.min(timeMs, toMs) - fromMs), timeMs - firstMs) / 1000;
  const spans = succeeded.map(({ task, subject, cpus = 1, submittedMs, startMs, endMs, overheadMs }): Span => {
    const [submitted, start, end] = [secondsAt(submittedMs), secondsAt(startMs), secondsAt(endMs)];
    return { task, subject, width: cpus, submitted, start, end, overhead: overheadMs / 1000 };
  });
  const ends = ascending(spans.map(({ end }) => end));
  const stages = Array.from(groupBy(spans, ({ task }) => task)).map((stage) => ({ stage, end: lastEndOf(stage[1]) }));
  const silences = reportsStarts
    ? gaps.map(({ fromMs, toMs }) => secondsAt(toMs) - secondsAt(fromMs))
    : ends.map((end, at) => end - (ends[at - 1] ?? end));
  const shape = {
    spans,
    stages: new Map(stages.sort((a, b) => a.end - b.end).map(({ stage }) => stage)),
    ends,
    seconds: secondsAt(lastMs),
    longestSilence: largestOf(silences, 0),
    wasPaused: pauses.length > 0,
    secondsAt,
  };
  shapes.set(log, { state, shape });
  return shape;
}

export const lengthOf = ({ start, end }: Span) => end - start;

export const lastEndOf = (spans: Span[]) => spans.reduce((last, { end }) => Math.max(last, end), 0);

/** The time from a run's last task to the end that its engine stated. */
export const closingOf = ({ seconds, ends }: Shape) => Math.max(0, seconds - (ends.at(-1) ?? 0));

/** The usual time in a queue of a task that has no others before it. */
export function queueWaitOf({ stages }: Shape): number {
  return median(Array.from(stages.values(), ([first]) => first!.start - first!.submitted)) || 0;
}

export const overheadOf = (spans: Span[]) => median(spans.map(({ overhead }) => overhead));

export function countUpTo(sorted: Float64Array, bound: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! <= bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The slots in use once each of these tasks had started, in the order of their starts. */
export function loadsOf<Task extends Pick<Span, "start" | "end" | "width">>(tasks: Task[]): [Task, number][] {
  const byEnd = tasks.toSorted((a, b) => a.end - b.end);
  let [busy, ended] = [0, 0];
  return tasks
    .toSorted((a, b) => a.start - b.start)
    .map((task) => {
      for (; ended < byEnd.length && byEnd[ended]!.end <= task.start; ended++) busy -= byEnd[ended]!.width;
      return [task, Math.max((busy += task.width), task.width)];
    });
}

interface Gap {
  fromMs: number;
  toMs: number;
}

/** The times in which no task was queued or running. */
function gapsBetween(attempts: Attempt[]): Gap[] {
  const gaps: Gap[] = [];
  let fromMs: number | undefined;
  for (const { submittedMs, endMs } of attempts.sort((a, b) => a.submittedMs - b.submittedMs)) {
    if (fromMs !== undefined && submittedMs > fromMs) gaps.push({ fromMs, toMs: submittedMs });
    fromMs = Math.max(fromMs ?? endMs, endMs);
  }
  return gaps;
}

/**
 * A gap is a pause if the engine resumed the run in it, or if a setback was waiting to be made good. A resumed run's
 * trace shows neither, so a gap that is longer than all the rest of the run is one too.
 */
function pausesAmong(gaps: Gap[], log: RunLog, succeeded: Attempt[]): Gap[] {
  const { firstMs, lastMs, openedMs = 0 } = log.facts;
  const lengthMs = ({ fromMs, toMs }: Gap) => toMs - fromMs;
  const busyMs = lastMs - firstMs - sum(gaps.map(lengthMs));
  const followsSetback = ({ fromMs }: Gap) => {
    const [setbacks, successes] = [log.unsuccessful(), succeeded].map((all) => all.filter((it) => it.endMs <= fromMs));
    return withoutRetried(setbacks!, successes!).length > 0;
  };
  const longest = gaps.toSorted((a, b) => lengthMs(b) - lengthMs(a)).slice(0, MAX_PAUSES);
  return longest.filter(
    (gap) =>
      (gap.fromMs <= openedMs && openedMs <= gap.toMs) ||
      lengthMs(gap) > Math.max(busyMs, MIN_UNEXPLAINED_PAUSE_MS) ||
      followsSetback(gap),
  );
}
