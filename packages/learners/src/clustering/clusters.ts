import type { Numbers } from "../binary.ts";

export const NO_CLUSTER = -1;

export interface Clusters {
  count: number;
  /** From 0 to `count` − 1, or NO_CLUSTER. */
  clusterOf(features: Float64Array): number;
  lists(): Numbers[];
}

/** The position of the first greatest score, or NO_CLUSTER if none reaches `least`. */
export function bestOf(scores: readonly number[], least = -Infinity): number {
  const greatest = Math.max(...scores);
  return greatest >= least ? scores.indexOf(greatest) : NO_CLUSTER;
}
