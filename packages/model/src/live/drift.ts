import type { Miss } from "../journal.ts";
import { clamp } from "../statistics.ts";

/** One run counts for at most this many deviations, so that it takes several to raise an alarm. */
const MAX_SURPRISE = 4;
/** What each sum lets pass per run. Honest errors average 0 with a sign, and 0.8 without. */
const ALLOWANCE = { slower: 0.8, faster: 0.8, wilder: 1.6 } as const;
/**
 * Tasks that start together end in order of duration, so their errors come sorted, the extremes side by side.
 * Among them only errors far out in the tail are evidence.
 */
const IN_BATCH = { allowance: 3.5, maxSurprise: 5 } as const;
/** Four runs that are far off reach this; an honest model needs thousands. */
const ALARM = { slower: 11, faster: 11, wilder: 9.5 } as const;
/** Errors under this share of the duration are no drift, however unusual. */
const MATERIAL_ERROR = 0.12;

const DIRECTIONS = ["slower", "faster", "wilder"] as const;
type Direction = (typeof DIRECTIONS)[number];

/** A stretch of runs over which errors have been building up one way. */
interface Excursion {
  total: number;
  runs: number;
  sinceMs: number;
  isInBatch: boolean;
  errorSeconds: number;
  actualSeconds: number;
}

/** Page's cumulative sums over the serving model's uncorrected errors. */
export type DriftEvidence = Partial<Record<Direction, Excursion>>;

interface Outcome {
  actualSeconds: number;
  atMs: number;
  isInBatch: boolean;
}

export function withMiss(
  evidence: DriftEvidence,
  miss: Miss,
  { actualSeconds, atMs, isInBatch }: Outcome,
): DriftEvidence {
  const most = isInBatch ? IN_BATCH.maxSurprise : MAX_SURPRISE;
  const surprise = clamp(miss.surprise, -most, most);
  const steps = { slower: surprise, faster: -surprise, wilder: Math.abs(surprise) };
  const next: DriftEvidence = {};
  for (const direction of DIRECTIONS) {
    const last = evidence[direction];
    const allowance = isInBatch ? IN_BATCH.allowance : ALLOWANCE[direction];
    // Capped, so that an alarm which was not acted on fades as soon as the errors do.
    const total = Math.min(1.5 * ALARM[direction], (last?.total ?? 0) + steps[direction] - allowance);
    if (total <= 0) continue;
    next[direction] = {
      total,
      runs: (last?.runs ?? 0) + 1,
      sinceMs: last?.sinceMs ?? atMs,
      isInBatch,
      errorSeconds: (last?.errorSeconds ?? 0) + Math.abs(actualSeconds - miss.seconds),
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
    if (!excursion || excursion.errorSeconds < MATERIAL_ERROR * excursion.actualSeconds) continue;
    const strength = excursion.total / ALARM[direction];
    if (strength > (strongest?.strength ?? 0)) strongest = { excursion, strength };
  }
  return strongest;
}
