import { clamp, mean, sum } from "@runcast/model";
import { type Count, expectedCounts } from "./counts.ts";
import { type Observed, type ObservedStage, type OpenSpan, UNSEEN } from "./observed.ts";
import type { Link, Order } from "./order.ts";
import { lengthOf, type Shape, type Span, type Stage, shareAt } from "./shape.ts";
import { type Expectation, expectationOf, expectationOfNew, type Pairing, pairTasks, timeLeft } from "./task-times.ts";

/** The belief that the tasks are as quick as before counts as this share of the run. */
const PRIOR_SHARE = 0.05;

export interface RunningTask {
  span: OpenSpan;
  expected: Expectation;
  /** The longest that such a task has taken, or is predicted to. */
  longestUsual?: number;
}

/** A stage of a run under way, beside the same stage of an earlier run. */
export interface StageProgress extends Count {
  task: string;
  /** Absent for a task type that the earlier run lacks. */
  usual?: Stage;
  running: RunningTask[];
  /** Tasks that have not started. */
  pending: number;
  /** Its share of the run in the earlier run's seconds, at this run's size: the part behind it, and the part ahead. */
  done: number;
  left: number;
  /** The share that it has really taken. */
  spent: number;
  /** The fraction of its work that is done. */
  fraction: number;
  /** Of its tasks, on the log scale. */
  slowness: number;
  /** How far its pace speaks for the whole run's, from 0 to 1. */
  influence: number;
  after: Link[];
  /** In the earlier run: how long its tasks waited once they could start, and how much longer it then took to end. */
  wait: number;
  lag: number;
}

/** A run under way, beside one earlier run. */
export interface Comparison {
  reference: Shape;
  observed: Observed;
  /** With each after those that it waits for. */
  stages: StageProgress[];
  /** Its number of tasks, as a multiple of the earlier run's. */
  size: number;
}

/** What holds beside every earlier run. */
export interface Lessons {
  order: Order;
  influence: Map<string, number>;
  /** The task types of the engine's own graph for this run, if it sent one. */
  planned?: Set<string>;
}

export function compare(observed: Observed, reference: Shape, { order, influence, planned }: Lessons): Comparison {
  const counts = expectedCounts(observed, reference, order, planned);
  const usualStages = [...reference.stages.values()];
  const seenOf = ({ task }: Stage) => observed.stages.get(task) ?? UNSEEN;
  const widening = Math.max(1, ...usualStages.map((usual) => seenOf(usual).peak / usual.peak));

  // Each stage's slowness starts from that of the stages that began before it.
  const progressByTask = new Map<string, StageProgress>();
  let [weightedSlowness, weight] = [0, PRIOR_SHARE * reference.seconds + Number.MIN_VALUE];
  for (const usual of usualStages.toSorted((a, b) => a.firstStart - b.firstStart)) {
    const [seen, count] = [seenOf(usual), counts.get(usual.task)!];
    const prior = weightedSlowness / weight;
    const pairing = pairTasks(seen, usual, count.tasks, observed.elapsed, prior);
    const { slowness } = pairing;
    const longest = Math.max(usual.seconds.at(-1)! * Math.exp(prior), seen.longest);
    const running = seen.running.map((span) => ({
      span,
      expected: expectationOf(span, pairing),
      longestUsual: Math.max(longest, span.attempt?.predicted?.p95 ?? 0),
    }));
    const pending = count.tasks - seen.finished.length - running.length;
    const fraction = fractionDone(seen, running, pending, usual, pairing);
    const scale = count.tasks === 0 ? 0 : timeScale(usual, count.tasks, widening);
    const done = scale * shareAt(usual, fraction);
    const left = scale * usual.share - done;
    const after = order.get(usual.task) ?? [];
    const { task } = usual;
    progressByTask.set(task, {
      ...count,
      task,
      usual,
      running,
      pending,
      done,
      left,
      spent: seen.share,
      fraction,
      slowness,
      influence: influence.get(task)!,
      after,
      ...delaysOf(usual, after, reference),
    });
    weightedSlowness += done * slowness * influence.get(task)!;
    weight += done;
  }

  const newStages = [...observed.stages].filter(([task]) => !reference.stages.has(task));
  return {
    reference,
    observed,
    stages: [
      ...newStages.map(([task, seen]) => newStage(task, seen)),
      ...usualStages.map(({ task }) => progressByTask.get(task)!),
    ],
    size:
      sum(Array.from(counts.values(), ({ tasks }) => tasks)) / sum(usualStages.map(({ spans }) => spans.length)) || 1,
  };
}

/** Weighs each task by what its subject took before, so that finishing the small samples first is not taken for speed. */
function fractionDone(
  { finished }: ObservedStage,
  running: RunningTask[],
  pending: number,
  usual: Stage,
  pairing: Pairing,
): number {
  const typical = mean(usual.seconds);
  const weightOf = (span: Span) => pairing.usualSeconds.get(span)!;
  const partDone = ({ span, expected }: RunningTask) =>
    lengthOf(span) / (lengthOf(span) + timeLeft(expected, lengthOf(span), 0.5));
  const finishedWork = sum(finished.map(weightOf));
  const startedWork = finishedWork + sum(running.map(({ span }) => weightOf(span)));
  const allWork = (finished.length + running.length + pending) * typical;
  const pendingWork = clamp(allWork - startedWork, pending * usual.seconds[0]!, pending * usual.seconds.at(-1)!);
  const done = finishedWork + sum(running.map((task) => weightOf(task.span) * partDone(task)));
  return done === 0 ? 0 : done / (startedWork + pendingWork);
}

/**
 * How much longer a stage takes with this many tasks: they run in waves as wide as the most that ran at once. A larger
 * run gets wider waves only as far as it has shown that there is room, by `widening`.
 */
function timeScale({ spans, peak }: Stage, tasks: number, widening: number): number {
  const width = peak * clamp(widening, 1, Math.max(1, tasks / spans.length));
  return Math.max(1, tasks / width) / (spans.length / peak);
}

function delaysOf(usual: Stage, after: Link[], reference: Shape): { wait: number; lag: number } {
  let [firstReady, lastReady] = [0, 0];
  for (const { task, isBarrier } of after) {
    const { firstEnd = 0, lastEnd = 0 } = reference.stages.get(task) ?? {};
    firstReady = Math.max(firstReady, isBarrier ? lastEnd : firstEnd);
    lastReady = Math.max(lastReady, lastEnd);
  }
  // A wait longer than any in which the whole run stood still was a wait for a slot, which the shares allow for.
  const wait = clamp(Math.min(usual.firstStart - firstReady, usual.lastStart - lastReady), 0, reference.longestPause);
  return { wait, lag: clamp(usual.lastEnd - lastReady - wait, usual.seconds[0]!, usual.seconds.at(-1)!) };
}

function newStage(task: string, { finished, running, share }: ObservedStage): StageProgress {
  return {
    task,
    tasks: finished.length + running.length,
    isGrowing: false,
    running: running.map((span) => ({ span, expected: expectationOfNew(span, finished) })),
    pending: 0,
    done: 0,
    left: 0,
    spent: share,
    fraction: 0,
    slowness: 0,
    influence: 0,
    after: [],
    wait: 0,
    lag: 0,
  };
}
