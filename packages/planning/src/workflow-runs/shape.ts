import { ascending, type EndedAttempt, groupBy, mean, type RunLog, sum } from "@runcast/model";

/** Engines that count whole seconds report spans of zero, and such a task must still count as some work. */
const MIN_SPAN_SECONDS = 0.001;
const CURVE_STEPS = 16;

/** An attempt on its run's own clock, in seconds. */
export interface Span {
  task: string;
  subject?: string;
  start: number;
  end: number;
  hasFailed: boolean;
}

/** The tasks of one type in one run. Apart from `share` and `curve`, it describes those that succeeded. */
export interface Stage {
  task: string;
  spans: Span[];
  /** Their lengths, in ascending order. */
  seconds: Float64Array;
  secondsByStart: number[];
  bySubject: Map<string, { seconds: number; firstStart: number; firstEnd: number }>;
  firstStart: number;
  lastStart: number;
  firstEnd: number;
  lastEnd: number;
  /** The most that ran at once. */
  peak: number;
  /** The longest time between two of their starts. */
  longestLull: number;
  /** Its part of the run's length, in seconds. */
  share: number;
  /** How much of `share` had passed at each equal step of the stage's work. */
  curve: number[];
}

/** How a run went, or has gone so far. */
export interface Shape {
  seconds: number;
  /** By task type, in the order of their last ends. */
  stages: Map<string, Stage>;
  /** In the order of their ends. */
  spans: Span[];
  /** The seconds that all its tasks took together. */
  work: number;
  /** The time from its last task's end to the end that its engine stated. */
  closing: number;
  /** The longest time between tasks in which nothing ran. */
  longestPause: number;
  /** The same as far as its events showed: where starts are not reported, the longest time between two ends. */
  longestSilence: number;
}

export function spansOf(attempts: EndedAttempt[], originMs: number): Span[] {
  return attempts.map(({ task, subject, startMs, endMs, hasFailed }) => {
    const start = (startMs - originMs) / 1000;
    return { task, subject, start, end: Math.max((endMs - originMs) / 1000, start + MIN_SPAN_SECONDS), hasFailed };
  });
}

const shapes = new WeakMap<RunLog, { revision: number; shape: Shape }>();

/** Of the run's ended tasks. It is kept until the run changes. */
export function shapeOf(run: RunLog): Shape {
  const known = shapes.get(run);
  if (known?.revision === run.revision) return known.shape;
  const spans = spansOf(run.ended(), run.facts.firstMs).sort((a, b) => a.end - b.end);
  const clock = new SharedClock(spans);
  const stages = Array.from(groupBy(spans, ({ task }) => task).values(), (own) => stageOf(own, clock))
    .filter((stage) => stage !== undefined)
    .sort((a, b) => a.lastEnd - b.lastEnd);
  const seconds = (run.facts.lastMs - run.facts.firstMs) / 1000;
  const shape = {
    seconds,
    closing: Math.max(0, seconds - (spans.at(-1)?.end ?? 0)),
    stages: new Map(stages.map((stage) => [stage.task, stage])),
    spans,
    work: sum(spans.map(lengthOf)),
    longestPause: clock.longestPause,
    longestSilence: run.facts.reportsStarts ? clock.longestPause : longestGap(spans.map(({ end }) => end)),
  };
  shapes.set(run, { revision: run.revision, shape });
  return shape;
}

/**
 * Shares a run's length among its tasks. Each second is split evenly among the tasks that ran in it, and a pause goes
 * to the task that ended it. The shares add up to the length, so they allow for waits and for the parallelism reached.
 */
export class SharedClock {
  longestPause = 0;
  readonly #times: number[] = [];
  /** The share that a task would have by each of those times, had it run from the beginning. */
  readonly #readings: number[] = [];
  readonly #pauseBefore = new Map<Span, number>();

  constructor(spans: Span[]) {
    let [before, reading, running] = [0, 0, 0];
    for (const { at, change, span } of changesIn(spans)) {
      if (running > 0) reading += (at - before) / running;
      else {
        this.#pauseBefore.set(span, at - before);
        this.longestPause = Math.max(this.longestPause, at - before);
      }
      this.#times.push(at);
      this.#readings.push(reading);
      running += change;
      before = at;
    }
  }

  /** What these tasks had been given by `at`. */
  shareOf(spans: Span[], at = Number.POSITIVE_INFINITY): number {
    const started = spans.filter(({ start }) => start <= at);
    const reading = (time: number) => interpolate(this.#times, this.#readings, time);
    const shareOfOne = (span: Span) =>
      (this.#pauseBefore.get(span) ?? 0) + reading(Math.min(at, span.end)) - reading(span.start);
    return sum(started.map(shareOfOne));
  }
}

function stageOf(attempts: Span[], clock: SharedClock): Stage | undefined {
  const spans = attempts.filter(({ hasFailed }) => !hasFailed);
  if (spans.length === 0) return undefined;
  const starts = ascending(spans.map(({ start }) => start));
  const bySubject: Stage["bySubject"] = new Map();
  for (const [subject, own] of groupBy(spans, (span) => span.subject)) {
    const firstStart = own.reduce((first, { start }) => Math.min(first, start), Number.POSITIVE_INFINITY);
    if (subject !== undefined)
      bySubject.set(subject, { seconds: mean(own.map(lengthOf)), firstStart, firstEnd: own[0]!.end });
  }
  const { times, work, peak } = workOverTime(spans);
  const timeAtStep = (step: number) => interpolate(work, times, (work.at(-1)! * step) / CURVE_STEPS);
  return {
    task: spans[0]!.task,
    spans,
    seconds: ascending(spans.map(lengthOf)),
    secondsByStart: spans.toSorted((a, b) => a.start - b.start).map(lengthOf),
    bySubject,
    firstStart: starts[0]!,
    lastStart: starts.at(-1)!,
    firstEnd: spans[0]!.end,
    lastEnd: spans.at(-1)!.end,
    peak,
    longestLull: longestGap(starts),
    share: clock.shareOf(attempts),
    curve: Array.from({ length: CURVE_STEPS + 1 }, (_, step) => clock.shareOf(attempts, timeAtStep(step))),
  };
}

/** The part of its share that had passed when the stage had done this fraction of its work. */
export function shareAt({ curve, share }: Stage, fraction: number): number {
  if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? 0 : share;
  const step = Math.floor(fraction * CURVE_STEPS);
  return curve[step]! + (fraction * CURVE_STEPS - step) * (curve[step + 1]! - curve[step]!);
}

export function lengthOf({ start, end }: Span): number {
  return end - start;
}

/** The seconds of work done by each start and end, and the most tasks at once. */
export function workOverTime(spans: Span[]): { times: number[]; work: number[]; peak: number } {
  const [times, work] = [[] as number[], [] as number[]];
  let [running, peak] = [0, 0];
  for (const { at, change } of changesIn(spans)) {
    work.push((work.at(-1) ?? 0) + running * (at - (times.at(-1) ?? at)));
    times.push(at);
    running += change;
    peak = Math.max(peak, running);
  }
  return { times, work, peak };
}

/** At one instant, ends come before starts. */
function changesIn(spans: Span[]): { at: number; change: number; span: Span }[] {
  const starts = spans.map((span) => ({ at: span.start, change: 1, span }));
  const ends = spans.map((span) => ({ at: span.end, change: -1, span }));
  return ends.concat(starts).sort((a, b) => a.at - b.at);
}

function longestGap(times: ArrayLike<number>): number {
  let longest = 0;
  for (let at = 1; at < times.length; at++) longest = Math.max(longest, times[at]! - times[at - 1]!);
  return longest;
}

/** Reads the line through these points at the first place where it reaches `x`. */
function interpolate(xs: number[], ys: number[], x: number): number {
  let [low, high] = [0, xs.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (xs[middle]! < x) low = middle + 1;
    else high = middle;
  }
  if (low === 0 || xs[low]! <= x) return ys[low]!;
  return ys[low]! - ((xs[low]! - x) / (xs[low]! - xs[low - 1]!)) * (ys[low]! - ys[low - 1]!);
}
