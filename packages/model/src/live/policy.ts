import type { ModelSummary, TrainingReason } from "../journal.ts";
import type { ModelSettings } from "../settings.ts";
import { median } from "../statistics.ts";
import { MIN_TRAINING_RUNS } from "../train.ts";
import { suspicionOf } from "./drift.ts";
import { errorOver, type Track } from "./track.ts";

const GROWTH_SHARE = 0.2;
const MAX_GROWTH_RUNS = 2_000;
const FIRST_BACK_OFF_RUNS = 6;
const MAX_CHANGE_POINTS = 20;
/** A task type that has stopped running cannot recover, and must not page for ever. */
const SILENCE_MS = 86_400_000;
const CORRECTION_RUNS = 9;
/** Shares of the evidence that an alarm takes, from which growth waits and from which answers are corrected. */
const PATIENCE_STRENGTH = 0.1;
const CORRECTION_STRENGTH = 0.8;
const PATIENCE_RUNS = 10;

/** The drift policy. It depends on no trainer's answer, so a lost job can never leave it waiting. */
export function trainingDue(track: Track, settings: ModelSettings): TrainingReason | undefined {
  const { samples, trainedAt, drift } = track;
  const newRuns = samples - trainedAt;
  if (samples < MIN_TRAINING_RUNS) return undefined;
  if (trainedAt === 0) return "growth";
  if (settings.retrainEveryRuns) return newRuns >= settings.retrainEveryRuns ? "growth" : undefined;

  const strength = suspicionOf(track.evidence)?.strength ?? 0;
  // Where retraining has not helped, each alarm waits twice as long as the last.
  const isBackedOff = drift !== undefined && samples - drift.alarmAt < FIRST_BACK_OFF_RUNS * 2 ** drift.streak;
  if (strength >= 1 && !isBackedOff && isPastThreshold(track, settings)) return "drift";

  // After a change the history that counts is short again, so it is refitted each time that doubles.
  const step = Math.min(MAX_GROWTH_RUNS, GROWTH_SHARE * trainedAt, track.model?.change?.runs ?? Infinity);
  // A refit in the middle of an excursion would half learn the change and hide the rest.
  const patience = strength > PATIENCE_STRENGTH ? PATIENCE_RUNS : 0;
  return newRuns >= step + patience ? "growth" : undefined;
}

export function withTraining(track: Track, reason: TrainingReason, settings: ModelSettings): Track {
  const { samples, drift } = track;
  const excursion = suspicionOf(track.evidence)?.excursion;
  if (reason !== "drift" || !excursion) return { ...track, trainedAt: samples };
  const calmRuns = drift ? samples - drift.alarmAt - FIRST_BACK_OFF_RUNS * 2 ** drift.streak : Infinity;
  const streak = drift && calmRuns < 4 * settings.driftWindow ? Math.min(8, drift.streak + 1) : 0;
  return {
    ...track,
    trainedAt: samples,
    drift: { onsetAt: samples - excursion.runs, alarmAt: samples, streak },
    changePointsMs: [...new Set([...track.changePointsMs, excursion.sinceMs])].slice(-MAX_CHANGE_POINTS),
  };
}

export function withModel(track: Track, model: ModelSummary): Track {
  const hasAnsweredDrift = track.drift !== undefined && (track.model?.trainedThroughOrdinal ?? 0) < track.drift.alarmAt;
  return { ...track, model, evidence: hasAnsweredDrift ? {} : track.evidence };
}

export function isDrifting({ drift, heardAtMs = 0 }: Track, nowMs: number): boolean {
  return drift !== undefined && !drift.isOver && nowMs - heardAtMs <= SILENCE_MS;
}

/** Once over, a drift stays over: an error that hovers about the threshold must not page again. */
export function withRecovery(track: Track, settings: ModelSettings): Track {
  const { drift, samples, evidence } = track;
  if (!drift || drift.isOver) return track;
  const isUnsettled = samples - drift.alarmAt < settings.driftWindow || (suspicionOf(evidence)?.strength ?? 0) >= 1;
  return isUnsettled && isPastThreshold(track, settings) ? track : { ...track, drift: { ...drift, isOver: true } };
}

/** Judged on the models' uncorrected predictions, or the running correction would hide the drift. */
function isPastThreshold({ recent }: Track, settings: ModelSettings): boolean {
  // With no spread in the window RAE is undefined, and any material error is too much.
  return (errorOver(recent, (run) => run.miss?.seconds) ?? Infinity) > settings.driftThreshold;
}

/** Bridges the time until a new model lands: the serving one's typical error since it began to miss. */
export function correctionFor({ evidence, recent }: Track, modelVersion: number): number {
  const suspicion = suspicionOf(evidence);
  // The last runs of a batch are its longest, and no guide to the next.
  if (!suspicion || suspicion.strength < CORRECTION_STRENGTH || suspicion.excursion.isInBatch) return 0;
  const misses = recent.slice(-Math.min(suspicion.excursion.runs, CORRECTION_RUNS)).map(({ miss }) => miss);
  const residuals = misses.flatMap((miss) => (miss?.modelVersion === modelVersion ? [miss.residual] : []));
  return residuals.length >= 3 ? median(residuals) : 0;
}
