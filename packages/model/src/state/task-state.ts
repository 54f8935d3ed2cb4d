import { isSucceeded } from "@runcast/contract";
import { DAY_MS, MINUTE_MS } from "../bounds.ts";
import { type Coverage, learnMiss, newCoverage } from "../calibration/conformal.ts";
import { AGELESS_MS, startOf } from "../features/event-time.ts";
import type { Run, TrainingRequest } from "../learner/job.ts";
import type { ModelSummary } from "../learner/task-model.ts";
import { type Drift, driftWith, noteError } from "../level/drift.ts";
import { type Change, type Level, observe, placeOf, startedInBatch } from "../level/filter.ts";
import { pushLatest } from "../numbers/collections.ts";
import { clamp, median, relativeAbsoluteError } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { isHang, killOf, type Resource } from "../resources.ts";
import { DEFAULT_SETTINGS } from "../settings.ts";
import type { Backtest, Lesson, RecentRun, Score } from "./journal.ts";

/** A run that this many newer ones have overtaken is a backfill. */
const OVERTAKEN_BY = 10;
/** Batch systems let a job run a little past its limit. */
const GRACE_MS = 10 * MINUTE_MS;
const KEPT_CHANGE_POINTS = 20;

/** What the fold remembers of one task type. Plain JSON. */
export interface TaskState {
  /** Succeeded runs. */
  samples: number;
  /** Succeeded and killed runs, now and when training was last asked for. */
  lessons: number;
  trainedAt: number;
  /** The latest succeeded runs by event time, oldest first. */
  recent: RecentRun[];
  /** For the latest runs that succeeded or were killed: the limit that killed each. */
  endings: (Resource | null)[];
  /** Over the runs that were not stragglers: the latest start, and a slowly fading maximum of the duration. */
  usual?: { latestStartMs: number; longestSeconds: number };
  /** When its latest run arrived, whatever that run's own time. */
  heardAtMs?: number;
  /** Set once a run has succeeded well past its own time limit. */
  outlivesLimit?: true;
  /** The longest time limit that a succeeded run has stated. */
  longestLimitSeconds?: number;
  model?: ModelSummary;
  /** Until there is one: its runs so far, and those that the trainer was last asked to fit. */
  firstRuns?: Run[];
  firstJob?: { runs: Run[] } & Pick<TrainingRequest, "running">;
  /** Set while its latest runs are a backlog that no model has learned. */
  isUnscored?: true;
  /** Task types that came too late for the frozen context of some of its runs. */
  lateUpstream?: string[];
  /** Set once a run has named parents that were not known. */
  lacksParents?: true;
  /** The serving model's level filter, carried on from where training left it. */
  level?: Level;
  /** A change that the filter has found, and that has yet to raise an alarm. */
  change?: Change & { usualDeviation: number };
  drift?: Drift;
  changePointsMs: number[];
  /** For familiar requests, and for the others. */
  coverage: [Coverage, Coverage];
}

export function newTaskState(): TaskState {
  const coverage: TaskState["coverage"] = [newCoverage(), newCoverage()];
  return { samples: 0, lessons: 0, trainedAt: 0, recent: [], endings: [], changePointsMs: [], coverage };
}

/** A run that many newer ones have overtaken is learned, but says nothing of the present. */
export function isBackfill({ recent }: TaskState, atMs: number): boolean {
  return recent.length > 0 && atMs < recent.at(-Math.min(recent.length, OVERTAKEN_BY))!.atMs;
}

export function isStraggler({ usual }: TaskState, startedAtMs: number, seconds: number): boolean {
  return (
    usual !== undefined && isHang(seconds, usual.longestSeconds, { isOvertaken: startedAtMs < usual.latestStartMs })
  );
}

/** Where many runs time out, those that succeed are the short ones, and would make a right model look too slow. */
export function isCensored({ endings }: TaskState): boolean {
  let timeouts = 0;
  for (const ending of endings) timeouts += Number(ending === "seconds");
  return timeouts > PARAMETERS.censoredShare * endings.length;
}

export function rollingRaeOf(runs: readonly Pick<RecentRun, "seconds" | "predictedSeconds">[]): number | undefined {
  const scored = runs.filter(({ predictedSeconds }) => predictedSeconds !== undefined);
  return relativeAbsoluteError(
    scored.map(({ seconds }) => seconds),
    scored.map(({ predictedSeconds }) => predictedSeconds!),
  );
}

/** Takes in a finished run. The workflow's task types keep `workflowCoverage` together. */
export function learnRun(task: TaskState, entry: Lesson, workflowCoverage?: TaskState["coverage"]): void {
  const { run, score, isBacklog, training, driftWindow = DEFAULT_SETTINGS.driftWindow } = entry;
  const { event, ordinal, finishedAtMs: atMs, predicted } = run;
  const kill = killOf(event);
  task.heardAtMs = entry.receivedAtMs;
  if (isBacklog) task.isUnscored = true;
  if (kill || isSucceeded(event)) {
    task.lessons++;
    if (!isBackfill(task, atMs)) pushLatest(task.endings, kill?.resource ?? null, driftWindow);
  }
  if (training?.reason === "drift") raiseAlarm(task);
  if (training) task.trainedAt = task.lessons;
  if (!isSucceeded(event)) return;

  const seconds = event.durationSeconds;
  const latest: RecentRun = {
    ordinal,
    atMs,
    seconds,
    predictedSeconds: predicted?.p50,
    lastRunSeconds: entry.lastRunSeconds,
  };
  if (task.change?.shift && !task.change.isInBatch) latest.jump = task.change.shift;
  // Once there is a model, it forecasts the usage.
  if (!task.model) latest.usage = event.usage;
  task.recent.splice(task.recent.findLastIndex((other) => other.atMs <= atMs) + 1, 0, latest);
  if (task.recent.length > driftWindow) task.recent.splice(0, task.recent.length - driftWindow);
  task.samples++;
  if (entry.first) {
    const { context, running } = entry.first;
    (task.firstRuns ??= []).push({ event: { ...event, parents: undefined }, finishedAtMs: atMs, ordinal, context });
    if (running) task.firstJob = { runs: [...task.firstRuns], running };
  } else task.firstRuns = task.firstJob = undefined;
  if (event.limits?.seconds) task.longestLimitSeconds = Math.max(task.longestLimitSeconds ?? 0, event.limits.seconds);
  if (seconds > (event.limits?.seconds || Infinity) + GRACE_MS / 1000) task.outlivesLimit = true;
  if (score && atMs !== AGELESS_MS) learnScore(task, entry, score, workflowCoverage);
  if (!run.isStraggler) learnUsual(task, startOf(run) ?? 0, seconds);
}

function learnScore(task: TaskState, entry: Lesson, score: Score, workflowCoverage?: TaskState["coverage"]): void {
  const { event, finishedAtMs: atMs } = entry.run;
  const { error, deviation, strangeness, served } = score;
  // A backlog is predicted by a stale model, whose errors are not those of the one that will serve.
  if (served && !entry.isBacklog) {
    for (const coverage of [task.coverage, workflowCoverage])
      if (coverage) learnMiss(coverage[served.isFamiliar ? 0 : 1], served.miss);
  }
  if (served) noteError(task.drift, served.error, atMs, task.change === undefined);
  if (!task.level) return;
  const isInBatch = startedInBatch(
    startOf(entry.run),
    task.usual?.latestStartMs ?? 0,
    event.durationSeconds! * Math.exp(Math.max(0, -error)),
  );
  const { run, host } = placeOf(event);
  const change = observe(task.level, { run, host, strangeness, error, atMs, isInBatch }, deviation);
  const isOldHistory = entry.isBacklog && entry.receivedAtMs - atMs > DAY_MS;
  if (change && !isOldHistory) task.change ??= { ...change, usualDeviation: deviation };
}

function raiseAlarm(task: TaskState): void {
  const { change } = task;
  if (!change) return;
  const { kind, sinceMs, usualDeviation } = change;
  const ratios = task.recent.flatMap(({ atMs, seconds, predictedSeconds, jump = 0 }) =>
    atMs >= sinceMs && predictedSeconds ? (Math.exp(jump) * seconds) / predictedSeconds : [],
  );
  const factor = kind === "erratic" ? 1 : median(ratios) || Math.exp(change.shift);
  task.drift = driftWith(task.drift, { kind, sinceMs, factor, usualDeviation });
  pushLatest(task.changePointsMs, sinceMs, KEPT_CHANGE_POINTS);
  task.change = undefined;
  for (const run of task.recent) run.jump = undefined;
}

function learnUsual(task: TaskState, startedAtMs: number, seconds: number): void {
  const { latestStartMs, longestSeconds } = task.usual ?? { latestStartMs: 0, longestSeconds: seconds };
  task.usual = {
    latestStartMs: Math.max(latestStartMs, startedAtMs),
    longestSeconds: Math.max(1, clamp(seconds, 0.99 * longestSeconds, 3 * longestSeconds)),
  };
}

export function adoptModel(task: TaskState, model: ModelSummary, backtest: Backtest = []): void {
  task.model = { ...model, level: undefined };
  task.firstRuns = task.firstJob = undefined;
  task.level = structuredClone(model.level);
  if (task.samples <= model.trainedThroughOrdinal) task.isUnscored = undefined;
  const rescored = new Map(backtest.map((run) => [run.ordinal, run]));
  task.recent = task.recent.map((run) => ({ ...run, ...rescored.get(run.ordinal), usage: undefined }));
}
