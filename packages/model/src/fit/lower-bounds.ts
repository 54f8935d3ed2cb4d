import { fitTrend, type TrendFit, type TrendInputs } from "./trend.ts";

const ROUNDS = 2;
/** The logistic curve that is closest to the normal one has this slope. */
const LOGISTIC_SLOPE = 1.7;

export interface Completed {
  targets: Float64Array;
  weights: Float64Array;
  trendFit: TrendFit;
}

/**
 * Short tasks finish first, so the finished runs of a young batch are biased low. Each task still running enters
 * the fit at its median duration given that it has lasted this long, weighted by how much that says.
 */
export function fitWithLowerBounds(
  inputs: TrendInputs,
  known: Float64Array,
  rowWeights: Float64Array,
  isLowerBound: readonly boolean[],
): Completed {
  const targets = known.slice();
  const weights = rowWeights.map((weight, row) => (isLowerBound[row] ? 0 : weight));
  let trendFit = fitTrend(inputs, targets, weights);
  for (let round = 0; round < ROUNDS && isLowerBound.includes(true); round++) {
    for (let row = 0; row < targets.length; row++) {
      if (!isLowerBound[row]) continue;
      const scale = Math.max(trendFit.deviations[row]!, 0.1) / LOGISTIC_SLOPE;
      const expected = trendFit.leftOut[row]!;
      const excess = (known[row]! - expected) / scale;
      // The median of a logistic distribution above `excess` is log(1 + 2·exp(excess)).
      targets[row] = expected + scale * (excess > 30 ? excess + Math.LN2 : Math.log1p(2 * Math.exp(excess)));
      weights[row] = rowWeights[row]! / (1 + Math.exp(-excess));
    }
    trendFit = fitTrend(inputs, targets, weights);
  }
  return { targets, weights, trendFit };
}
