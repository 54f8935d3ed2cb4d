import { clamp, median, relativeAbsoluteError } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { DriftSettings, ModelSettings } from "../settings.ts";
import type { ModelSummary, RecentRun, TrainingReason } from "../state/journal.ts";
import { type DriftState, suspicionOf } from "./evidence.ts";

const P = PARAMETERS.drift;
const { minRuns, growthShare, maxGrowthRuns, backlogShare } = PARAMETERS.training;

/** The part of a task type's state that the policy goes by. */
export interface Progress {
  samples: number;
  lessons: number;
  trainedAt: number;
  recent: RecentRun[];
  drift: DriftState;
  model?: ModelSummary;
}

/** It depends on no trainer's answer, so a lost job can never leave it waiting. */
export function trainingDue(task: Progress, isBacklog: boolean, settings: ModelSettings): TrainingReason | undefined {
  const { samples, trainedAt, drift } = task;
  const newRuns = task.lessons - trainedAt;
  if (samples < minRuns) return undefined;
  if (settings.retrainEveryRuns && !isBacklog)
    return trainedAt === 0 || newRuns >= settings.retrainEveryRuns ? "growth" : undefined;

  const strength = suspicionOf(drift.evidence)?.strength ?? 0;
  // Where retraining has not helped, each alarm waits twice as long as the last.
  const isBackedOff = drift.latest !== undefined && samples < backedOffUntil(drift.latest);
  if (strength >= 1 && !isBackedOff && isPastThreshold(task, settings)) return "drift";
  if (isBacklog) return newRuns >= backlogShare * trainedAt ? "backlog" : undefined;

  // After a change the history that counts is short again, so it is refitted each time that doubles.
  const step = Math.min(maxGrowthRuns, growthShare * trainedAt, task.model?.change?.runs ?? Infinity);
  // A refit in the middle of an excursion would half learn the change and hide the rest.
  return newRuns >= step + (strength > P.patienceStrength ? P.patienceRuns : 0) ? "growth" : undefined;
}

const backedOffUntil = ({ alarmAt, streak }: NonNullable<DriftState["latest"]>) =>
  alarmAt + P.backOffRuns * 2 ** streak;

/** The change points, once the evidence has raised an alarm. */
export function changePointsWithAlarm({ evidence, changePointsMs }: DriftState): number[] {
  const sinceMs = suspicionOf(evidence)?.excursion.sinceMs;
  return [...new Set(changePointsMs.concat(sinceMs ?? []))].slice(-P.keptChangePoints);
}

export function noteAlarm({ samples, drift }: Progress, { driftWindow }: DriftSettings): void {
  const excursion = suspicionOf(drift.evidence)?.excursion;
  if (!excursion) return;
  const { latest } = drift;
  const streak = latest && samples - backedOffUntil(latest) < 4 * driftWindow ? Math.min(8, latest.streak + 1) : 0;
  const factor = (excursion.actualSeconds + 1e-9) / (excursion.predictedSeconds + 1e-9);
  drift.changePointsMs = changePointsWithAlarm(drift);
  drift.latest = { alarmAt: samples, streak, sinceMs: excursion.sinceMs, factor };
}

/** Once over, a drift stays over: an error that hovers about the threshold must not page again. */
export function noteRecovery(task: Progress, atMs: number, settings: DriftSettings): void {
  const { latest, evidence } = task.drift;
  if (!latest || latest.recoveredAtMs !== undefined) return;
  const isUnsettled =
    task.samples - latest.alarmAt < settings.driftWindow || (suspicionOf(evidence)?.strength ?? 0) >= 1;
  if (!isUnsettled || !isPastThreshold(task, settings)) latest.recoveredAtMs = atMs;
}

/** A task type that has stopped running cannot recover, and must not page for ever. */
export function isDrifting({ latest }: DriftState, silenceMs: number): boolean {
  return latest !== undefined && latest.recoveredAtMs === undefined && silenceMs <= P.silenceMs;
}

/** Judged on the models' uncorrected predictions, or the corrections would hide the drift. */
function isPastThreshold({ recent }: Progress, { driftThreshold }: DriftSettings): boolean {
  const scored = recent.filter(({ surprise }) => surprise);
  const rae = relativeAbsoluteError(
    scored.map(({ seconds }) => seconds),
    scored.map(({ surprise }) => surprise!.modelSeconds),
  );
  // With no spread in the window RAE is undefined, and any material error is too much.
  return (rae ?? Infinity) > driftThreshold;
}

/** Bridges the time until a new model lands: the serving one's typical log error since it began to miss. */
export function correctionFor({ drift, recent, model }: Progress, offset: number): number {
  const suspicion = suspicionOf(drift.evidence);
  // The last runs of a batch are its longest, and no guide to the next.
  if (!suspicion || suspicion.strength < P.correctionStrength || suspicion.excursion.isInBatch) return 0;
  const errors = recent
    .slice(-Math.min(suspicion.excursion.runs, P.correctionRuns))
    .filter(({ surprise }) => surprise?.modelVersion === model?.version)
    .map(({ seconds, surprise }) => Math.log((seconds + offset) / (surprise!.modelSeconds + offset)));
  if (errors.length < 3) return 0;
  // A few long tasks can end together among usual ones. If the latest run was as predicted, that is what happened.
  const latest = errors.at(-1)!;
  return clamp(median(errors), Math.min(0, 2 * latest), Math.max(0, 2 * latest));
}
