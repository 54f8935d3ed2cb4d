import type { Machine, SucceededEvent, Usage } from "@runcast/contract";
import { statedSpan } from "../event-time.ts";
import type { FinishedEntry, Miss, ModelSummary } from "../journal.ts";
import type { ModelSettings } from "../settings.ts";
import { clamp, relativeAbsoluteError } from "../statistics.ts";
import { type DriftEvidence, withMiss } from "./drift.ts";
import { type LimitRecord, NO_LIMIT_RECORDS, type PerResource } from "./limits.ts";

/** A run that this many newer ones have overtaken is a backfill: it is learned, but says nothing of the present. */
const OVERTAKEN_BY = 10;
/** A model fitted to fewer runs has no validation worth comparing with. */
const MIN_RUNS_FOR_DRIFT = 15;
/** Starts that lie within this share of a run's duration are one batch. */
const SAME_BATCH_SHARE = 0.25;
const STRAGGLER_FACTOR = 20;
/** How far one run can move the usual maximum. One wild run must not make the next look normal. */
const LONGEST_FADE = 0.99;
const LONGEST_RISE = 3;
/** Adaptive conformal inference: each run outside the 90% interval widens the next, and each inside narrows it. */
const WIDENING_STEP_RANGE = [0.03, 0.15] as const;
/** The step is this over the length of the history, or the longest runs of one batch would widen all of the next. */
const WIDENING_RUNS = 8;
const LOG_WIDENING_RANGE = [-0.3, 1.4] as const;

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
  run: FinishedEntry["run"],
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
  return next;
}

export function errorOver(
  runs: readonly RecentRun[],
  predictionOf: (run: RecentRun) => number | undefined,
): number | undefined {
  const actual: number[] = [];
  const predicted: number[] = [];
  for (const run of runs) {
    const seconds = predictionOf(run);
    if (seconds === undefined) continue;
    actual.push(run.seconds);
    predicted.push(seconds);
  }
  return relativeAbsoluteError(actual, predicted);
}
