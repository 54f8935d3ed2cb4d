import { isSucceeded, type TaskKey } from "@runcast/contract";
import { JUDGED_RUNS, MIN_TRAINING_RUNS } from "../bounds.ts";
import type { TrainingReason, TrainingRequest } from "../learner/job.ts";
import { CHANGE_RUNS, isSuspicious } from "../level/filter.ts";
import { relativeAbsoluteError } from "../numbers/statistics.ts";
import { type ModelSettings, parametersOf, usesContext } from "../settings.ts";
import type { Lesson } from "../state/journal.ts";
import { isLost, type Start } from "../state/running.ts";
import { isStraggler, type TaskState } from "../state/task-state.ts";

const MAX_LOWER_BOUNDS = 200;
/** A backlog is trained until less than this share of it is left. */
const BACKLOG_SHARE = 0.02;

/** Whether this run makes training due. It depends on no trainer's answer, so a lost job can never leave it waiting. */
export function trainingDue(
  task: TaskState,
  { run, isBacklog }: Lesson,
  settings: ModelSettings,
): TrainingReason | undefined {
  const { trainedAt } = task;
  const newRuns = task.lessons + 1 - trainedAt;
  if (task.samples + Number(isSucceeded(run.event)) < MIN_TRAINING_RUNS) return undefined;
  if (settings.retrainEveryRuns && !isBacklog)
    return trainedAt === 0 || newRuns >= settings.retrainEveryRuns ? "growth" : undefined;
  if (task.change && isPastThreshold(task, run, settings)) return "drift";
  if (isBacklog) return newRuns >= BACKLOG_SHARE * trainedAt ? "backlog" : undefined;

  // After a change the history that counts is short again, so it is refitted each time that doubles.
  const sinceChange = task.model?.change?.runs ?? Infinity;
  const step = Math.min(JUDGED_RUNS, parametersOf(settings).growthShare * trainedAt, sinceChange);
  // A refit in the middle of a change would half learn it, and hide the rest from the filter. A short history has
  // too much else to learn to wait for that.
  const patience = trainedAt >= settings.driftWindow && task.level && isSuspicious(task.level) ? 2 * CHANGE_RUNS : 0;
  return newRuns >= step + patience ? "growth" : undefined;
}

/** The rolling RAE is judged without the level's jump, which would hide the very change that it answered. */
function isPastThreshold(
  { recent, change }: TaskState,
  run: Lesson["run"],
  { driftThreshold }: ModelSettings,
): boolean {
  const latest = {
    seconds: run.event.durationSeconds!,
    predictedSeconds: run.predicted?.p50,
    jump: change?.isInBatch ? 0 : change?.shift,
  };
  const scored = [...recent.slice(1), latest].filter(({ predictedSeconds }) => predictedSeconds !== undefined);
  const rae = relativeAbsoluteError(
    scored.map(({ seconds }) => seconds),
    scored.map(({ predictedSeconds, jump = 0 }) => predictedSeconds! / Math.exp(jump)),
  );
  // With no spread in the window RAE is undefined, and any change is too much.
  return (rae ?? Infinity) > driftThreshold;
}

export function trainingRequest(
  key: TaskKey,
  reason: TrainingReason,
  task: TaskState,
  starts: Start[],
  nowMs: number,
  settings: ModelSettings,
): TrainingRequest {
  return {
    key,
    reason,
    isUnscored: task.isUnscored,
    lateUpstream: task.lateUpstream,
    running: lowerBoundsOf(task, starts, nowMs, settings),
  };
}

/** The tasks that have run longest so far, without those that hang or are lost. */
function lowerBoundsOf(task: TaskState, starts: Iterable<Start>, nowMs: number, settings: ModelSettings) {
  const bounds: NonNullable<TrainingRequest["running"]> = [];
  for (const start of usesContext(settings, "running") ? starts : []) {
    const { event, context, startedAtMs } = start;
    const elapsedSeconds = (nowMs - startedAtMs) / 1000;
    if (elapsedSeconds <= 0 || isLost(start, nowMs) || isStraggler(task, startedAtMs, elapsedSeconds)) continue;
    if (bounds.push({ event, context, elapsedSeconds }) === MAX_LOWER_BOUNDS) break;
  }
  return bounds;
}
