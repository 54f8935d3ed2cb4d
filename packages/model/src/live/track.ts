import type { Machine, SucceededEvent, Usage } from "@runcast/contract";
import { statedSpan } from "../event-time.ts";
import type { Miss, ModelSummary, Run, TrainingReason } from "../journal.ts";
import type { ModelSettings } from "../settings.ts";
import { clamp, median, relativeAbsoluteError } from "../statistics.ts";
import { MIN_TRAINING_RUNS } from "../train.ts";
import { type DriftEvidence, suspicionOf, withMiss } from "./drift.ts";
import { type LimitRecord, NO_LIMIT_RECORDS, type PerResource } from "./limits.ts";

/** A run that this many newer ones have overtaken is a backfill: it is learned, but says nothing of the present. */
const OVERTAKEN_BY = 10;
/** A model fitted to fewer runs has no validation worth comparing with. */
const MIN_RUNS_FOR_DRIFT = 15;
const GROWTH_SHARE = 0.2;
const MAX_GROWTH_RUNS = 2_000;
const FIRST_BACK_OFF_RUNS = 6;
const MAX_CHANGE_POINTS = 20;
/** Starts that lie within this share of a run's duration are one batch. */
const SAME_BATCH_SHARE = 0.25;
const STRAGGLER_FACTOR = 20;
/** How far one run can move the usual maximum. One wild run must not make the next look normal. */
const LONGEST_FADE = 0.99;
const LONGEST_RISE = 3;
/** A task type that has stopped running cannot recover, and must not page for ever. */
const SILENCE_MS = 86_400_000;
/** Adaptive conformal inference: each run outside the 90% interval widens the next, and each inside narrows it. */
const WIDENING_STEP_RANGE = [0.03, 0.15] as const;
/** The step is this over the length of the history, or the longest runs of one batch would widen all of the next. */
const WIDENING_RUNS = 8;
const LOG_WIDENING_RANGE = [-0.3, 1.4] as const;
const CORRECTION_RUNS = 9;
/** Shares of the evidence that an alarm takes, from which growth waits and from which answers are corrected. */
const PATIENCE_STRENGTH = 0.1;
const CORRECTION_STRENGTH = 0.8;

export interface RecentRun {
  atMs: number;
  seconds: number;
  predictedSeconds?: number;
  machine?: Machine;
  usage?: Usage;
  miss?: Miss;
}

/** What the fold remembers of one task type. Plain JSON, and never changed in place. */
export interface Track {
  samples: number;
  /** The latest succeeded runs by event time, oldest first. */
  recent: RecentRun[];
  rollingRae?: number;
  /** Over the runs that were not stragglers: the latest start, and a slowly fading maximum of the duration. */
  usual?: { latestStartMs: number; longestSeconds: number };
  /** When its latest run arrived, whatever that run's own time. */
  heardAtMs?: number;
  model?: ModelSummary;
  evidence: DriftEvidence;
  logWidening: number;
  changePointsMs: number[];
  /** `samples` when training was last asked for. */
  trainedAt: number;
  /** The latest drift: `samples` at its onset and at its alarm, and how many alarms came in close succession. */
  drift?: { onsetAt: number; alarmAt: number; streak: number; isOver?: true };
  limits: PerResource<LimitRecord>;
}

export const NEW_TRACK: Track = {
  samples: 0,
  recent: [],
  evidence: {},
  logWidening: 0,
  changePointsMs: [],
  trainedAt: 0,
  limits: NO_LIMIT_RECORDS,
};

export function isBackfill({ recent }: Track, atMs: number): boolean {
  return recent.length > 0 && atMs < recent.at(-Math.min(recent.length, OVERTAKEN_BY))!.atMs;
}

/** After a real slowdown the slow runs are the ones that started last, so none of them is a straggler. */
export function isStraggler({ usual }: Track, startedAtMs: number, seconds: number): boolean {
  return usual !== undefined && startedAtMs < usual.latestStartMs && seconds > STRAGGLER_FACTOR * usual.longestSeconds;
}

export function withSuccess(
  track: Track,
  run: Run,
  event: SucceededEvent,
  miss: Miss | undefined,
  settings: ModelSettings,
): Track {
  const { finishedAtMs: atMs, predicted } = run;
  const { durationSeconds: seconds, machine, usage } = event;
  const startedAtMs = statedSpan(event)?.startedAtMs;
  const position = track.recent.findLastIndex((other) => other.atMs <= atMs) + 1;
  const latest = { atMs, seconds, predictedSeconds: predicted?.p50, machine, usage, miss };
  const recent = track.recent.toSpliced(position, 0, latest).slice(-settings.driftWindow);
  const rollingRae = errorOver(recent, (each) => each.predictedSeconds);
  const next = { ...track, samples: track.samples + 1, recent, rollingRae };
  if (!run.isStraggler) {
    const longest = track.usual?.longestSeconds ?? seconds;
    next.usual = {
      latestStartMs: Math.max(track.usual?.latestStartMs ?? 0, startedAtMs ?? 0),
      longestSeconds: Math.max(1, clamp(seconds, LONGEST_FADE * longest, LONGEST_RISE * longest)),
    };
  }
  if (!miss) return next;
  const step = clamp(WIDENING_RUNS / next.samples, ...WIDENING_STEP_RANGE);
  next.logWidening = clamp(track.logWidening + step * (Number(miss.isOutside) - 0.1), ...LOG_WIDENING_RANGE);
  if ((track.model?.trainedOnRuns ?? 0) < MIN_RUNS_FOR_DRIFT) return next;
  const startGapMs = Math.abs((startedAtMs ?? Infinity) - (track.usual?.latestStartMs ?? 0));
  const isInBatch = startGapMs < SAME_BATCH_SHARE * seconds * 1000;
  next.evidence = withMiss(track.evidence, miss, { actualSeconds: seconds, atMs, isInBatch });
  return withRecovery(next, settings);
}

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
  const patience = strength > PATIENCE_STRENGTH ? OVERTAKEN_BY : 0;
  return newRuns >= step + patience ? "growth" : undefined;
}

export function withTraining(track: Track, reason: TrainingReason, settings: ModelSettings): Track {
  const { samples, drift } = track;
  const suspicion = suspicionOf(track.evidence);
  if (reason !== "drift" || !suspicion) return { ...track, trainedAt: samples };
  const calmRuns = drift ? samples - drift.alarmAt - FIRST_BACK_OFF_RUNS * 2 ** drift.streak : Infinity;
  const streak = drift && calmRuns < 4 * settings.driftWindow ? Math.min(8, drift.streak + 1) : 0;
  return {
    ...track,
    trainedAt: samples,
    drift: { onsetAt: samples - suspicion.runs, alarmAt: samples, streak },
    changePointsMs: [...new Set([...track.changePointsMs, suspicion.sinceMs])].slice(-MAX_CHANGE_POINTS),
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
function withRecovery(track: Track, settings: ModelSettings): Track {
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

function errorOver(
  runs: readonly RecentRun[],
  predictionOf: (run: RecentRun) => number | undefined,
): number | undefined {
  const scored = runs.filter((run) => predictionOf(run) !== undefined);
  return relativeAbsoluteError(
    scored.map((run) => run.seconds),
    scored.map((run) => predictionOf(run)!),
  );
}

/** Bridges the time until a new model lands: the serving one's typical error since it began to miss. */
export function correctionFor({ evidence, recent }: Track, modelVersion: number): number {
  const suspicion = suspicionOf(evidence);
  // The last runs of a batch are its longest, and no guide to the next.
  if (!suspicion || suspicion.strength < CORRECTION_STRENGTH || suspicion.isInBatch) return 0;
  const misses = recent.slice(-Math.min(suspicion.runs, CORRECTION_RUNS)).map(({ miss }) => miss);
  const residuals = misses.flatMap((miss) => (miss?.modelVersion === modelVersion ? [miss.residual] : []));
  return residuals.length >= 3 ? median(residuals) : 0;
}
