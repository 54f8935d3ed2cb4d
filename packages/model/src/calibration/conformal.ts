import { pushLatest } from "../numbers/collections.ts";
import { clamp, sortedQuantile } from "../numbers/statistics.ts";

const KEPT_MISSES = 100;
/** One wild batch must not make an interval useless, nor one calm batch make it a point. */
const WIDENING = { least: 0.85, most: 4 };

/** What the distances below and above the median are multiplied by. */
export type Widening = readonly [below: number, above: number];

/**
 * Conformal prediction on forward errors. A miss is an error in units of the 90% interval's reach on its side, so one
 * below -1 or above 1 fell outside. Plain JSON.
 */
export interface Coverage {
  /** The latest, oldest first, and the same in ascending order. */
  misses: number[];
  sorted: number[];
}

export const newCoverage = (): Coverage => ({ misses: [], sorted: [] });

export function learnMiss({ misses, sorted }: Coverage, miss: number): void {
  if (misses.length === KEPT_MISSES) sorted.splice(sorted.indexOf(misses[0]!), 1);
  pushLatest(misses, miss, KEPT_MISSES);
  sorted.splice(sorted.findLastIndex((other) => other <= miss) + 1, 0, miss);
}

/** What would have left one miss in twenty on each side. A few say little, so `prior` weighs as `priorWeight` of them. */
export function wideningOf({ sorted }: Coverage, priorWeight: number, prior: Widening = [1, 1]): Widening {
  if (sorted.length === 0) return prior;
  const share = sorted.length / (sorted.length + priorWeight);
  const towards = (from: number, needed: number) =>
    from + share * (clamp(needed, WIDENING.least, WIDENING.most) - from);
  return [towards(prior[0], -sortedQuantile(sorted, 0.05)), towards(prior[1], sortedQuantile(sorted, 0.95))];
}
