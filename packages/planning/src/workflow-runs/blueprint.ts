import { ascending, largestOf, mean, type RunLog } from "@runcast/model";
import { bundled, bundleSizeFor, type Link, layOut, type Piece, play } from "./layout.ts";
import {
  closingOf,
  countUpTo,
  lastEndOf,
  lengthOf,
  loadsOf,
  overheadOf,
  type Shape,
  type Span,
  shapeOf,
} from "./shape.ts";

/** A stage's links are sought among this many that ended before it. Earlier ones mostly lead to it through those. */
const NEAREST_STAGES = 32;
const MAX_INFERRED_LINKS = 2;
/** For the rounding of times. */
const SLACK_SECONDS = 1;

/** A stage of an earlier run. */
export interface UsualStage {
  task: string;
  spans: Span[];
  /** Their lengths, in ascending order. */
  lengths: Float64Array;
  meanLength: number;
  overhead: number;
  links: Link[];
  /** From the end of what a task waits for to its submission, and to its start. */
  engineLag: number;
  lag: number;
  /** Of its last task, whatever held that back. */
  lastLag: number;
  /** The most tasks of any type that ended between two of its submissions. */
  lull: number;
}

/** An earlier run, as a plan that can be played again at another size and pace. */
export interface Blueprint {
  log: RunLog;
  shape: Shape;
  /** Each comes after those that it waits for. */
  stages: UsualStage[];
  /** On this many slots, the plan takes about as long as the run did. */
  slots: number;
  /** The run's length, as a multiple of the plan's on those slots. */
  stretch: number;
  /** The most slots in use, by the time that each of its tasks had started. */
  peaks: number[];
}

const blueprints = new WeakMap<Shape, Blueprint>();

export function blueprintOf(log: RunLog): Blueprint {
  const shape = shapeOf(log);
  if (!blueprints.has(shape)) {
    const loads = loadsOf(shape.spans);
    let peak = 0;
    const peaks = loads.map(([, load]) => (peak = Math.max(peak, load)));
    const tookLastSlot = new Set(loads.flatMap(([span, load]) => (load + span.width > peak ? span : [])));
    const stages = stagesOf(shape, log.statedOrder(), tookLastSlot);
    blueprints.set(shape, { log, shape, stages, peaks, ...fitted(shape, stages, peak || 1) });
  }
  return blueprints.get(shape)!;
}

/** Where the engine does not state it, a stage is taken to wait for the nearest of those that were ahead of it. */
function stagesOf(shape: Shape, stated: Map<string, string[]>, tookLastSlot: Set<Span>): UsualStage[] {
  const all = Array.from(shape.stages, ([task, spans]) => {
    const firstEnd = spans.reduce((first, { end }) => Math.min(first, end), Infinity);
    return { task, spans, firstEnd, lastEnd: lastEndOf(spans) };
  });
  return all.map(({ task, spans }, at) => {
    const [first, last] = [spans[0]!, spans.at(-1)!];
    const isAhead = ({ firstEnd, lastEnd }: (typeof all)[number]) =>
      firstEnd <= first.submitted + SLACK_SECONDS && lastEnd <= last.submitted + SLACK_SECONDS;
    const parents = stated.has(task) ? new Set(stated.get(task)) : undefined;
    const ahead = parents
      ? all.slice(0, at).filter((other) => parents.has(other.task))
      : all
          .slice(Math.max(0, at - NEAREST_STAGES), at)
          .filter(isAhead)
          .slice(-MAX_INFERRED_LINKS);
    let [firstReady, lastReady] = [0, 0];
    const links = ahead.map((other): Link => {
      const isBarrier = other.lastEnd <= first.submitted + SLACK_SECONDS;
      const isOnSameData = first.subject !== undefined && other.spans.some(({ subject }) => subject === first.subject);
      const isAsMany = spans.length > 1 && spans.length === other.spans.length;
      firstReady = Math.max(firstReady, isBarrier ? other.lastEnd : other.firstEnd);
      lastReady = other.lastEnd;
      return { task: other.task, isBarrier, scales: (!isBarrier && spans.length > 1) || isOnSameData || isAsMany };
    });
    // A wait for a slot is no lag. The plan has its own.
    const readyOf = (span: Span, time: number, ready: number) =>
      tookLastSlot.has(span) ? Math.max(ready, shape.ends[countUpTo(shape.ends, time) - 1] ?? 0) : ready;
    const lagTo = (time: "submitted" | "start") =>
      Math.max(
        0,
        Math.min(
          first[time] - readyOf(first, first[time], firstReady),
          last[time] - readyOf(last, last[time], lastReady),
        ),
      );
    const endsSoFar = spans.map(({ submitted }) => countUpTo(shape.ends, submitted));
    const lengths = ascending(spans.map(lengthOf));
    return {
      task,
      spans,
      lengths,
      meanLength: mean(lengths),
      overhead: overheadOf(spans),
      links,
      engineLag: lagTo("submitted"),
      lag: lagTo("start"),
      lastLag: last.start - lastReady,
      lull: largestOf(endsSoFar.map((count, index) => count - (endsSoFar[index - 1] ?? count))),
    };
  });
}

/** Slots stand for all that held the run back and that the plan lacks: memory, other users, a scheduler's habits. */
function fitted(shape: Shape, stages: UsualStage[], peak: number): Pick<Blueprint, "slots" | "stretch"> {
  // A run empties before a pause and fills up after it, so its length says little of its slots.
  if (shape.wasPaused) return { slots: peak, stretch: 1 };
  const size = bundleSizeFor(shape.spans.length);
  const nodes = layOut(
    stages.map(({ task, links, lag, spans }) => {
      return { task, links, lag, finished: 0, pieces: bundled(spans, size, (span, tasks) => pieceLike(span, tasks)) };
    }),
  );
  const actual = shape.seconds - closingOf(shape);
  let [low, high] = [peak / 8, 2 * peak];
  while (high > 1.02 * low) {
    const middle = Math.sqrt(low * high);
    if (play(nodes, middle)(0.5).seconds > actual) low = middle;
    else high = middle;
  }
  const { seconds } = play(nodes, high)(0.5);
  return { slots: high, stretch: seconds > 0 ? actual / seconds : 1 };
}

/** The earlier run's tasks differ as much among themselves as this run's will, so each is taken as it was. */
export function pieceLike(span: Span, tasks: number, pace = 1, width = span.width): Piece {
  return { state: "expected", tasks, width, seconds: { median: pace * lengthOf(span), spread: 0 }, elapsed: 0 };
}
