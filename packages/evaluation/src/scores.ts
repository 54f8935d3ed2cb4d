import type { Quantiles } from "@runcast/contract";
import { mean, sum } from "@runcast/model";
import type { BaselineSeconds } from "./baselines.ts";

export const METHODS = ["runcast", "lastRun", "meanOf10", "twoStage"] as const;
export type Method = (typeof METHODS)[number];

export interface ScoredRun extends BaselineSeconds {
  actual: number;
  runcast: number;
  quantiles: Quantiles;
}

export interface Score {
  scoredRuns: number;
  /** Ratios; null where the scored runs all took the same time. */
  rae: Record<Method, number | null>;
  /** The share of runs between p05 and p95; null where none was scored. */
  coverage: number | null;
}

/** Pools the sums over task types, each run's spread being measured from its own type's mean. */
export function scoreOf(taskTypes: readonly (readonly ScoredRun[])[]): Score {
  const runs = taskTypes.flat();
  const spread = sum(
    taskTypes.map((ofType) => {
      const centre = mean(ofType.map(({ actual }) => actual));
      return sum(ofType.map(({ actual }) => Math.abs(actual - centre)));
    }),
  );
  const hasSpread = spread > 1e-9 * sum(runs.map(({ actual }) => actual));
  const raeOf = (method: Method) =>
    hasSpread ? sum(runs.map((run) => Math.abs(run.actual - run[method]))) / spread : null;
  const covered = runs.filter(({ actual, quantiles }) => quantiles.p05 <= actual && actual <= quantiles.p95);
  return {
    scoredRuns: runs.length,
    rae: {
      runcast: raeOf("runcast"),
      lastRun: raeOf("lastRun"),
      meanOf10: raeOf("meanOf10"),
      twoStage: raeOf("twoStage"),
    },
    coverage: runs.length > 0 ? covered.length / runs.length : null,
  };
}
