import { JUDGED_RUNS } from "../bounds.ts";
import { SLOWNESS_FEATURE } from "../features/features.ts";
import { ascending, clamp, mean, sortedQuantile } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import type { Example } from "./examples.ts";

/** The slowness of the workflow runs that a model has seen, on the log scale, and how closely its task followed that. */
export interface SeenSlowness {
  range: [low: number, high: number];
  slope: number;
}

/** A task is taken to follow its workflow run in full, until runs that differed by more than usual show otherwise. */
export function seenSlowness(examples: Example[], logs: Float64Array, P: Parameters): SeenSlowness {
  const from = Math.max(0, examples.length - JUDGED_RUNS);
  const days = examples.slice(from).map(({ context }) => Math.log(context[SLOWNESS_FEATURE] ?? 1));
  const [centre, sorted, margin] = [mean(days), ascending(days), Math.log(P.usualSlowness)];
  const covariance = mean(days.map((day, at) => (day - centre) * logs[from + at]!));
  const variance = mean(days.map((day) => (day - centre) ** 2));
  const prior = P.slownessDeviation ** 2;
  return {
    range: [sortedQuantile(sorted, 0.05) - margin, sortedQuantile(sorted, 0.95) + margin],
    slope: clamp((covariance + prior) / (variance + prior), 0, 1),
  };
}

/** What a workflow run adds by being slower or faster than any that was seen. */
export function beyondSeen({ range, slope }: SeenSlowness, slowness: number): number {
  return slope * (slowness - clamp(slowness, range[0], range[1]));
}
