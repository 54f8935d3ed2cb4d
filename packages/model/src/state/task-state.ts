import { isSucceeded, type Quantiles } from "@runcast/contract";
import { learnRules, newRuleRecord, type RuleRecord } from "../candidates/rules.ts";
import { type DriftState, evidenceWith, type Surprise } from "../drift/evidence.ts";
import { noteAlarm, noteRecovery } from "../drift/policy.ts";
import { pushLatest } from "../numbers/collections.ts";
import { clamp, relativeAbsoluteError } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { killOf, type PerResource, perResource, type Resource, usedBy } from "../resources.ts";
import { DEFAULT_SETTINGS } from "../settings.ts";
import { startOf } from "./event-time.ts";
import {
  AGELESS_MS,
  type Backtest,
  type Expectation,
  type Lesson,
  type ModelSummary,
  type RecentRun,
} from "./journal.ts";

const { overtakenBy, stragglerFactor, longestFade, longestRise, sameBatchShare, minModelRuns } = PARAMETERS.drift;
const { feedback } = PARAMETERS.intervals;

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
  model?: ModelSummary;
  /** The ordinal from which runs are waiting for a backtest. */
  backlogSince?: number;
  /** Task types that came too late for the frozen context of some of its runs. */
  lateUpstream?: string[];
  /** Set once a run has named parents that were not known. */
  lacksParents?: true;
  drift: DriftState;
  rules: RuleRecord;
  logWidening: number;
  /** The most that a succeeded run has used. */
  largest: PerResource<number>;
}

export function newTaskState(): TaskState {
  return {
    samples: 0,
    lessons: 0,
    trainedAt: 0,
    recent: [],
    endings: [],
    drift: { evidence: {}, changePointsMs: [] },
    rules: newRuleRecord(),
    logWidening: 0,
    largest: perResource(() => 0),
  };
}

/** A run that many newer ones have overtaken is learned, but says nothing of the present. */
export function isBackfill({ recent }: TaskState, atMs: number): boolean {
  return recent.length > 0 && atMs < recent.at(-Math.min(recent.length, overtakenBy))!.atMs;
}

/** After a real slowdown the slow runs are the ones that started last, so none of them is a straggler. */
export function isStraggler({ usual }: TaskState, startedAtMs: number, seconds: number): boolean {
  return usual !== undefined && startedAtMs < usual.latestStartMs && seconds > stragglerFactor * usual.longestSeconds;
}

/** Where many runs time out, those that succeed are the short ones, and would make a right model look too slow. */
export function isCensored({ endings }: TaskState): boolean {
  let timeouts = 0;
  for (const ending of endings) timeouts += Number(ending === "seconds");
  return timeouts > PARAMETERS.lowerBounds.censoredShare * endings.length;
}

export function rollingRaeOf(runs: readonly RecentRun[]): number | undefined {
  const scored = runs.filter(({ predictedSeconds }) => predictedSeconds !== undefined);
  return relativeAbsoluteError(
    scored.map(({ seconds }) => seconds),
    scored.map(({ predictedSeconds }) => predictedSeconds!),
  );
}

/** The latest runs and the evidence for drift, as they will be with this succeeded run. It changes nothing. */
export function outlookWith(task: TaskState, entry: Lesson, expectation?: Expectation) {
  const { run, surprise, settings = DEFAULT_SETTINGS } = entry;
  const { event, ordinal, finishedAtMs: atMs, predicted } = run;
  const seconds = event.durationSeconds!;
  const latest: RecentRun = { ordinal, atMs, seconds, predictedSeconds: predicted?.p50, surprise };
  latest.lastRunSeconds = expectation?.lastRunSeconds;
  // Once there is a model, it forecasts the usage.
  if (!task.model) latest.usage = event.usage;
  const recent = task.recent.toSpliced(task.recent.findLastIndex((other) => other.atMs <= atMs) + 1, 0, latest);
  if (recent.length > settings.driftWindow) recent.splice(0, recent.length - settings.driftWindow);
  return {
    recent,
    evidence: isEvidence(task, entry, surprise) ? evidenceAfter(task, entry, surprise) : task.drift.evidence,
  };
}

function isEvidence({ model }: TaskState, { run }: Lesson, surprise?: Surprise): surprise is Surprise {
  return surprise !== undefined && run.finishedAtMs !== AGELESS_MS && (model?.trainedOnRuns ?? 0) >= minModelRuns;
}

function evidenceAfter({ drift, usual }: TaskState, { run }: Lesson, surprise: Surprise) {
  const actualSeconds = run.event.durationSeconds!;
  const startGapMs = Math.abs((startOf(run) ?? Infinity) - (usual?.latestStartMs ?? 0));
  const isInBatch = startGapMs < sameBatchShare * actualSeconds * 1000;
  return evidenceWith(drift.evidence, surprise, { actualSeconds, atMs: run.finishedAtMs, isInBatch });
}

/** Takes in a finished run. `workflowRules` is the record that the workflow's task types keep together. */
export function learnRun(task: TaskState, entry: Lesson, expectation?: Expectation, workflowRules?: RuleRecord): void {
  const { run, isBacklog, training, settings = DEFAULT_SETTINGS } = entry;
  const { event, finishedAtMs, predicted } = run;
  const isOld = isBackfill(task, finishedAtMs);
  const kill = killOf(event);
  task.heardAtMs = entry.receivedAtMs;
  if (isBacklog) task.backlogSince ??= task.model ? run.ordinal : 1;
  if (kill || isSucceeded(event)) {
    task.lessons++;
    if (!isOld) pushLatest(task.endings, kill?.resource ?? null, settings.driftWindow);
  }
  if (isSucceeded(event)) {
    const seconds = event.durationSeconds;
    // A backlog was predicted by stale models, so it is judged by the backtest alone.
    const judged = isBacklog ? undefined : expectation;
    task.largest = perResource((resource) => Math.max(task.largest[resource], usedBy(event)[resource] ?? 0));
    ({ recent: task.recent, evidence: task.drift.evidence } = outlookWith(task, entry, expectation));
    task.samples++;
    if (seconds > (event.limits?.seconds || Infinity) + PARAMETERS.limits.graceSeconds) task.outlivesLimit = true;
    if (!run.isStraggler) learnUsual(task, startOf(run) ?? 0, seconds);
    if (judged?.rules && predicted && !run.isStraggler && finishedAtMs !== AGELESS_MS && !isCensored(task)) {
      for (const record of [task.rules, workflowRules])
        if (record) learnRules(record, judged.rules, predicted.p50, seconds);
      learnCoverage(task, predicted, seconds);
    }
    noteRecovery(task, finishedAtMs, settings);
  }
  if (training?.reason === "drift") noteAlarm(task, settings);
  if (training) task.trainedAt = task.lessons;
}

function learnUsual(task: TaskState, startedAtMs: number, seconds: number): void {
  const { latestStartMs, longestSeconds } = task.usual ?? { latestStartMs: 0, longestSeconds: seconds };
  task.usual = {
    latestStartMs: Math.max(latestStartMs, startedAtMs),
    longestSeconds: Math.max(1, clamp(seconds, longestFade * longestSeconds, longestRise * longestSeconds)),
  };
}

/** Adaptive conformal inference: each run outside the 90% interval widens the next, and each inside narrows it. */
function learnCoverage(task: TaskState, { p05, p95 }: Quantiles, seconds: number): void {
  const step = clamp(feedback.runs / task.samples, feedback.leastStep, feedback.mostStep);
  const isOutside = seconds < p05 || seconds > p95;
  task.logWidening = clamp(task.logWidening + step * (Number(isOutside) - 0.1), feedback.narrowest, feedback.widest);
}

export function adoptModel(task: TaskState, model: ModelSummary, backtest?: Backtest): void {
  const { drift } = task;
  if (drift.latest && (task.model?.trainedThroughOrdinal ?? 0) < drift.latest.alarmAt) drift.evidence = {};
  task.model = model;
  if (!backtest) return;

  task.backlogSince = task.samples > model.trainedThroughOrdinal ? model.trainedThroughOrdinal + 1 : undefined;
  if (backtest.recent.length === 0) return;
  const rescored = new Map(backtest.recent.map((run) => [run.ordinal, run]));
  task.recent = task.recent.map((run) => rescored.get(run.ordinal) ?? run);
  const earlier = drift.changePointsMs.filter((atMs) => atMs < backtest.sinceMs);
  task.drift = {
    evidence: {},
    changePointsMs: [...earlier, ...backtest.drift.changePointsMs],
    latest:
      backtest.drift.latest ?? (drift.latest && drift.latest.sinceMs < backtest.sinceMs ? drift.latest : undefined),
  };
  task.rules = structuredClone(backtest.rules);
  task.logWidening = backtest.logWidening;
}
