import { pushLatest } from "../numbers/collections.ts";
import { ascending, clamp, sortedQuantile } from "../numbers/statistics.ts";

const COVERAGE = 0.9;
const KEPT_MISSES = 100;
/** One wild batch must not make an interval useless, nor one calm batch make it a point. */
const WIDENING = { least: 0.7, most: 4 };

/**
 * Split conformal prediction on forward errors. A miss is an error in units of the 90% interval's reach on its side,
 * so a miss above 1 fell outside. Plain JSON.
 */
export interface Coverage {
  misses: number[];
  /** What would have made the interval hold nine in ten of them. */
  widening: number;
}

export const newCoverage = (): Coverage => ({ misses: [], widening: 1 });

export function learnMiss(coverage: Coverage, miss: number): void {
  pushLatest(coverage.misses, miss, KEPT_MISSES);
  coverage.widening = clamp(sortedQuantile(ascending(coverage.misses), COVERAGE), WIDENING.least, WIDENING.most);
}

/** A few misses say little, so the widening starts at `prior`, which weighs as much as `priorWeight` of them. */
export function wideningOf({ misses, widening }: Coverage, priorWeight: number, prior = 1): number {
  return prior + ((widening - prior) * misses.length) / (misses.length + priorWeight);
}
