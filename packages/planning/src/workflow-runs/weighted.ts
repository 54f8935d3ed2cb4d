import { sum } from "@runcast/model";

export interface Weighted {
  value: number;
  weight: number;
}

export function weightedMean(items: Weighted[]): number {
  return sum(items.map(({ value, weight }) => value * weight)) / (totalOf(items) || 1);
}

/** Zero when there are no items. */
export function weightedQuantile(items: Weighted[], level: number): number {
  let below = level * totalOf(items);
  const sorted = items.toSorted((a, b) => a.value - b.value);
  return (sorted.find(({ weight }) => (below -= weight) <= 0) ?? sorted.at(-1))?.value ?? 0;
}

function totalOf(items: Weighted[]): number {
  return sum(items.map(({ weight }) => weight));
}
