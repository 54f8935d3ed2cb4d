import { ascending, clamp, indexOfLeast, largestOf, median, sum } from "../numbers/statistics.ts";
import type { Resource } from "../resources.ts";
import { MARGINS } from "./parameters.ts";

/**
 * The next run passes the k-th largest of n uses k times in n + 1. Beyond the largest, the tail is taken to be Pareto,
 * with Hill's estimate of its spread: limit = largest × (1 / ((n + 1) × risk)) ^ spread. `uses` is oldest first.
 */
export function limitAtRisk(uses: number[], resource: Resource, risk: number, allRuns = uses.length): number {
  // Older runs than the risk takes would only keep the limit from following a change.
  const sorted = ascending(uses.slice(-Math.ceil(2 / risk)));
  const runs = sorted.length;
  const floor = MARGINS.floor[resource] / allRuns ** 0.25;
  const expectedAbove = (runs + 1) * risk;
  const peak = sorted[runs - clamp(Math.floor(expectedAbove), 1, runs)]!;
  const tail = sorted.slice(-MARGINS.tailRuns - 1).map(Math.log1p);
  const spread = (sum(tail) - tail.length * tail[0]! + MARGINS.priorSpread[resource]) / tail.length;
  const [least, most] = MARGINS.factors[resource];
  return Math.max(
    floor,
    peak + MARGINS.floor[resource] / Math.sqrt(allRuns),
    peak * clamp(expectedAbove ** -spread, least, most),
  );
}

/**
 * The memory that reserves least in all, where up to a fifth of the latest runs may be left to the retries. A kill
 * costs the attempt, as much again for the wait, and the retry.
 */
export function leastWasteLimit(uses: number[], ownBytes: number): number {
  const { wasteRisk } = MARGINS;
  const latest = [...ascending(uses.slice(-Math.ceil(1 / wasteRisk)))];
  const retryBytes = largestOf(latest, ownBytes);
  const choices = Array.from({ length: 1 + latest.length / 5 }, (_, left) => {
    const limit = limitAtRisk(latest.slice(0, latest.length - left), "memoryBytes", wasteRisk, uses.length);
    return {
      limit,
      cost: limit + (latest.filter((use) => use > limit).length / latest.length) * (2 * limit + retryBytes),
    };
  });
  return choices[indexOfLeast(choices.map(({ cost }) => cost))]!.limit;
}

const powerOfTwoBelow = (amount: number) => 2 ** Math.floor(Math.log2(amount));

/**
 * Up to the next step, so that a limit does not move for small reasons. Time doubles in 4 steps: 16, 20, 24, 28 and
 * 32 minutes. Memory doubles in 16, or in up to 64 where the uses vary by less than a step and so cannot move it.
 */
export function roundedUp(amount: number, resource: Resource, uses: number[] = []): number {
  const variation = uses.length > MARGINS.tailRuns ? largestOf(uses) - median(uses) : Infinity;
  const step =
    resource === "seconds"
      ? 60 * powerOfTwoBelow(Math.max(1, amount / 60 / 4))
      : powerOfTwoBelow(Math.max(64 * 2 ** 20, clamp(variation, amount / 64, amount / 16)));
  return Math.ceil(amount / step) * step;
}
