import { deviationOf, type Estimate, quantileOf, rounded } from "../intervals/estimate.ts";
import { toLog } from "../numbers/log-scale.ts";
import { clamp } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const P = PARAMETERS.drift;

const DIRECTIONS = ["slower", "faster", "wilder"] as const;
type Direction = (typeof DIRECTIONS)[number];

/** A stretch of runs over which errors have been building up one way. */
export interface Excursion {
  total: number;
  runs: number;
  sinceMs: number;
  isInBatch: boolean;
  errorSeconds: number;
  predictedSeconds: number;
  actualSeconds: number;
}

/** Page's cumulative sums over the serving model's uncorrected errors. */
export type DriftEvidence = Partial<Record<Direction, Excursion>>;

/** How far off the serving model was by itself, before any correction. */
export interface Surprise {
  modelVersion: number;
  modelSeconds: number;
  /** The error in deviations of the model's validation errors, less what rounding can explain. */
  deviations: number;
}

export interface DriftState {
  evidence: DriftEvidence;
  changePointsMs: number[];
  latest?: {
    /** The task type's `samples` at the alarm. */
    alarmAt: number;
    /** How many alarms came in close succession before it. */
    streak: number;
    sinceMs: number;
    /** How many times longer than predicted the runs took. */
    factor: number;
    recoveredAtMs?: number;
  };
}

export function surpriseOf(estimate: Estimate, modelVersion: number, actualSeconds: number): Surprise {
  const modelSeconds = rounded(quantileOf(estimate, 0.5));
  // Engines that count whole seconds make a steady short task flip between 1 and 2.
  const slack = Number.isInteger(actualSeconds) ? 1 : 0;
  const nearest = clamp(modelSeconds, actualSeconds - slack, actualSeconds + slack);
  const error = toLog(nearest, estimate.offset) - toLog(modelSeconds, estimate.offset);
  const deviation = Math.max(P.minDeviation, deviationOf(estimate, error < 0 ? "below" : "above"));
  return { modelVersion, modelSeconds, deviations: Math.round((100 * error) / deviation) / 100 || 0 };
}

interface Outcome {
  actualSeconds: number;
  atMs: number;
  isInBatch: boolean;
}

export function evidenceWith(
  evidence: DriftEvidence,
  { deviations, modelSeconds }: Surprise,
  { actualSeconds, atMs, isInBatch }: Outcome,
): DriftEvidence {
  const most = isInBatch ? P.inBatch.maxSurprise : P.maxSurprise;
  const surprise = clamp(deviations, -most, most);
  const steps = { slower: surprise, faster: -surprise, wilder: Math.abs(surprise) };
  const next: DriftEvidence = {};
  for (const direction of DIRECTIONS) {
    const last = evidence[direction];
    const allowance = isInBatch ? P.inBatch.allowance : P.allowance[direction];
    // Capped, so that an alarm which was not acted on fades as soon as the errors do.
    const total = Math.min(1.5 * P.alarm[direction], (last?.total ?? 0) + steps[direction] - allowance);
    if (total <= 0) continue;
    next[direction] = {
      total,
      runs: (last?.runs ?? 0) + 1,
      sinceMs: last?.sinceMs ?? atMs,
      isInBatch,
      errorSeconds: (last?.errorSeconds ?? 0) + Math.abs(actualSeconds - modelSeconds),
      predictedSeconds: (last?.predictedSeconds ?? 0) + modelSeconds,
      actualSeconds: (last?.actualSeconds ?? 0) + actualSeconds,
    };
  }
  return next;
}

export interface Suspicion {
  excursion: Excursion;
  /** 1 or more is an alarm. */
  strength: number;
}

/** The strongest excursion whose errors are material. */
export function suspicionOf(evidence: DriftEvidence): Suspicion | undefined {
  let strongest: Suspicion | undefined;
  for (const direction of DIRECTIONS) {
    const excursion = evidence[direction];
    if (!excursion || excursion.errorSeconds < P.materialError * excursion.actualSeconds) continue;
    const strength = excursion.total / P.alarm[direction];
    if (strength > (strongest?.strength ?? 0)) strongest = { excursion, strength };
  }
  return strongest;
}
