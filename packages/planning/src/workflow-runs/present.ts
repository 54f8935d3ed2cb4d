import type { Quantiles, TaskEvent } from "@runcast/contract";
import { type Attempt, cpusOf, groupBy, type RunLog, sum, type WorkflowRuns, withoutRetried } from "@runcast/model";
import { SLICE_ITEMS } from "../oracle.ts";
import type { Work } from "../work.ts";
import type { Belief } from "./belief.ts";
import { countUpTo, loadsOf, type Shape, type Span, shapeOf } from "./shape.ts";

/** A run with more open tasks than this has neighbours in a stage share a prediction. */
const MAX_BUNDLES = 100;

/** A task that is queued or running. */
export interface OpenTask {
  event: TaskEvent;
  sinceMs: number;
  /** What its model said at its start. */
  predicted?: Quantiles;
}

export type OpenTasks = Record<"queued" | "running", OpenTask[]>;

/** Neighbours among a stage's open tasks. The one that has been open longest stands for them. */
export interface Bundle {
  /** Absent for a task that is only supposed to be running. */
  event?: TaskEvent;
  predicted?: Quantiles;
  tasks: number;
  width: number;
  /** On the run's clock. */
  submitted: number;
  /** How many of its stage were submitted before it. */
  rank: number;
  /** In the queue, or running. */
  elapsed: number;
}

export interface SeenStage {
  task: string;
  finished: Span[];
  /** Each with the oldest first. */
  running: Bundle[];
  queued: Bundle[];
  /** Until the first of its queued tasks starts, where that is not for want of the run's own slots. */
  queueWait?: Belief;
}

/** What a run has shown of itself so far. */
export interface Present {
  log: RunLog;
  shape: Shape;
  /** On the run's clock. */
  now: number;
  /** How many of its tasks are finished or running, and the most slots that they have taken at once. */
  started: number;
  peak: number;
  effort: number;
  stages: Map<string, SeenStage>;
}

export function openTasksOf({ open }: WorkflowRuns, { facts }: RunLog): OpenTasks {
  const tasks: OpenTasks = { queued: [], running: [] };
  if (facts.closed) return tasks;
  for (const { event, submittedAtMs } of open.queued.inRun(facts.name))
    if (!event.wholeRun) tasks.queued.push({ event, sinceMs: submittedAtMs });
  for (const { event, startedAtMs, predicted } of open.running.inRun(facts.name))
    if (!event.wholeRun) tasks.running.push({ event, sinceMs: startedAtMs, predicted });
  return tasks;
}

const submittedMsOf = ({ event, sinceMs }: OpenTask) => (event.submittedAt ? Date.parse(event.submittedAt) : sinceMs);

/** The attempts that failed, and that no retry has made good or is about to. Earliest first, and one for each task. */
export function failuresOf(log: RunLog, { queued, running }: OpenTasks): Attempt[] {
  const failed = log.setbacks().filter(({ status }) => status === "failed");
  if (failed.length === 0) return [];
  const tasks = new Set(failed.map(({ task }) => task));
  const retries = queued
    .concat(running)
    .filter(({ event }) => tasks.has(event.task))
    .map((open) => ({ task: open.event.task, subject: open.event.subject, submittedMs: submittedMsOf(open) }));
  const byWork = groupBy(withoutRetried(failed, retries), ({ task, subject }) => JSON.stringify([task, subject]));
  return Array.from(byWork.values(), (attempts) => attempts.at(-1)!).sort((a, b) => a.endMs - b.endMs);
}

/** Sorts a run's tasks into stages, and asks for the predictions that their starts have not brought. */
export function* presentOf(log: RunLog, open: OpenTasks, nowMs: number, effort = 1): Work<Present> {
  const shape = shapeOf(log);
  const present: Present = {
    log,
    shape,
    now: shape.secondsAt(nowMs),
    started: shape.spans.length + open.running.length,
    peak: 0,
    effort,
    stages: new Map(),
  };
  for (const task of shape.stages.keys()) stageIn(present, task);
  const size = Math.ceil((open.queued.length + open.running.length) / (effort * MAX_BUNDLES));
  for (const state of ["running", "queued"] as const) {
    yield;
    for (const [task, tasks] of groupBy(open[state], ({ event }) => event.task)) {
      yield;
      tasks.sort((a, b) => a.sinceMs - b.sinceMs);
      for (let at = 0; at < tasks.length; at += size) {
        const { event, sinceMs, predicted } = tasks[at]!;
        stageIn(present, task)[state].push({
          event,
          predicted,
          tasks: Math.min(size, tasks.length - at),
          width: cpusOf(event) ?? 1,
          submitted: shape.secondsAt(submittedMsOf(tasks[at]!)),
          rank: 0,
          elapsed: Math.max(0, nowMs - sinceMs) / 1000,
        });
      }
    }
  }
  const { now, stages } = present;
  const running = [...stages.values()].flatMap((stage) => stage.running);
  const underWay = running.map((each) => ({
    start: now - each.elapsed,
    end: Infinity,
    width: each.tasks * each.width,
  }));
  for (const [, load] of loadsOf([...shape.spans, ...underWay])) present.peak = Math.max(present.peak, load);
  yield;
  const unpredicted = [...stages.values()].flatMap(ranked).filter(({ predicted }) => !predicted);
  while (unpredicted.length > 0) {
    const slice = unpredicted.splice(0, SLICE_ITEMS);
    const forecasts = yield slice.map(({ event }) => event!);
    for (const [at, bundle] of slice.entries()) bundle.predicted = forecasts[at]!.prediction.quantiles;
  }
  return present;
}

export function stageIn({ stages, shape }: Present, task: string): SeenStage {
  if (!stages.has(task)) stages.set(task, { task, finished: shape.stages.get(task) ?? [], running: [], queued: [] });
  return stages.get(task)!;
}

function ranked({ finished, running, queued }: SeenStage): Bundle[] {
  const bundles = [...running, ...queued].sort((a, b) => a.submitted - b.submitted);
  const submissions = bundles.length > 0 ? Float64Array.from(finished, (span) => span.submitted) : undefined;
  let before = 0;
  for (const bundle of bundles) {
    bundle.rank = before + countUpTo(submissions!, bundle.submitted);
    before += bundle.tasks;
  }
  return bundles;
}

export const tasksIn = (items: { tasks: number }[]) => sum(items.map(({ tasks }) => tasks));

export const seenIn = ({ finished, running, queued }: SeenStage) =>
  finished.length + tasksIn(running) + tasksIn(queued);
