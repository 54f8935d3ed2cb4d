import { fitTrend, type TrendFit, type TrendInputs } from "../candidates/trend-fit.ts";
import { clamp, mean, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { minScale, maxScale } = PARAMETERS.lowerBounds;
const ITERATIONS = 40;

/** A logistic distribution of errors on the log scale. */
export interface ErrorLaw {
  centre: number;
  scale: number;
}

const logistic = (score: number) => 1 / (1 + Math.exp(-score));

/**
 * The most likely law of some errors, of which those marked are only known to be at least that large (a Tobit fit).
 * The errors seen in full are the smaller ones, so by themselves they would give too low a centre and too small a scale.
 */
export function errorLawOf(errors: readonly number[], isLowerBound: readonly boolean[]): ErrorLaw {
  const seen = errors.filter((_, at) => !isLowerBound[at]);
  const law = { centre: 0, scale: clamp(mean(seen.map(Math.abs)) || 0, minScale, maxScale) };
  for (let iteration = 0; iteration < ITERATIONS && seen.length > 0; iteration++) {
    let [pull, stretch, information] = [0, 0, 1];
    errors.forEach((error, at) => {
      // The limit keeps one wild run from setting the scale.
      const score = clamp((error - law.centre) / law.scale, -8, 8);
      const below = logistic(score);
      const slope = isLowerBound[at] ? below : 2 * below - 1;
      pull += slope;
      stretch += slope * score;
      information += below * (1 - below) * (isLowerBound[at] ? 1 : 2);
    });
    law.centre += law.scale * clamp(pull / information, -1, 1);
    law.scale = clamp(law.scale * clamp(stretch / seen.length, 0.25, 4) ** 0.3, minScale, maxScale);
  }
  return law;
}

/** The error at a level of the law, given that it is at least `bound`. */
export function errorBeyond({ centre, scale }: ErrorLaw, bound: number, level: number): number {
  const score = (bound - centre) / scale;
  return bound + scale * Math.log((1 + level * Math.exp(Math.min(50, -score))) / (1 - level));
}

/**
 * Short tasks finish first, and long ones are killed, so the succeeded runs alone are biased low. Each lower bound
 * enters the fit at its median given that it lasted this long, weighted by how much that says.
 */
export function fitWithLowerBounds(
  inputs: TrendInputs,
  known: Float64Array,
  rowWeights: Float64Array,
  isLowerBound: readonly boolean[],
): { targets: Float64Array; weights: Float64Array; trendFit: TrendFit } {
  const targets = known.slice();
  const weights = rowWeights.map((weight, row) => (isLowerBound[row] ? 0 : weight));
  if (sum(weights) === 0) weights.set(rowWeights);
  const trendFit = fitTrend(inputs, targets, weights);
  if (!isLowerBound.includes(true)) return { targets, weights, trendFit };

  const { leftOut } = trendFit;
  const rows = [...known.keys()].filter((row) => rowWeights[row]! > 0);
  const law = errorLawOf(
    rows.map((row) => known[row]! - leftOut[row]!),
    rows.map((row) => isLowerBound[row]!),
  );
  for (const row of rows.filter((each) => isLowerBound[each])) {
    const bound = known[row]! - leftOut[row]!;
    targets[row] = leftOut[row]! + errorBeyond(law, Math.max(bound, law.centre - 20 * law.scale), 0.5);
    weights[row] = rowWeights[row]! * logistic((bound - law.centre) / law.scale);
  }
  return { targets, weights, trendFit: fitTrend(inputs, targets, weights) };
}
