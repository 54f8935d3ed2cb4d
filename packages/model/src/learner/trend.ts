import { gram, moments, multiply, penalisedInverse, solve, sparseRows, uncertainties } from "@runcast/learners";
import { type Term, type TermColumn, termValue } from "../features/design.ts";
import { clamp, mean, median, robustDeviation, sum } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";

/**
 * A ridge regression, kept as its normal equations. A request that lacks some features is answered by solving them
 * without those, which is the trend that would have been fitted to the rest.
 */
export interface Trend {
  /** The first column of the equations is the intercept, and the terms follow. */
  terms: Term[];
  gram: Float64Array;
  moments: Float64Array;
  penalties: Float64Array;
  centre: number;
  /** The rows' total weight, and the variance of their errors. */
  weight: number;
  noise: number;
  /** Features in a combination never seen can add up to anything, so answers are held within these. */
  bounds: [low: number, high: number];
}

export interface TrendFit {
  trend: Trend;
  coefficients: Float64Array;
  /** Each row as predicted by the trend fitted to all the others. */
  leftOut: Float64Array;
}

/**
 * It resists outliers and learns a penalty per term (MacKay's evidence updates), so that the few features that matter
 * are not shrunk along with the many that do not.
 */
export function fitTrend(
  offered: readonly TermColumn[],
  targets: Float64Array,
  rowWeights: Float64Array,
  maxTerms: number,
  P: Parameters,
): TrendFit {
  const rowCount = targets.length;
  const centre = median(targets);
  const centred = targets.map((target) => target - centre);
  const chosen = strongestTerms(offered, centred, Math.min(maxTerms, 16 + rowCount / 3));
  const rows = sparseRows([new Float64Array(rowCount).fill(1), ...chosen.map(({ values }) => values)], rowCount);
  const { width } = rows;
  const variance = Math.max(1e-8, mean(centred.map((value) => Math.min(Math.abs(value), 3) ** 2)));
  const penalties = new Float64Array(width).fill(3);
  penalties[0] = 1e-6;

  const weights = rowWeights.map((weight, row) => weight / (1 + centred[row]! ** 2 / (9 * variance)));
  const errors = new Float64Array(rowCount);
  for (let round = 1; ; round++) {
    const equations = { gram: gram(rows, weights), moments: moments(rows, weights, centred) };
    const inverse = penalisedInverse(equations.gram, penalties);
    const coefficients = solve(inverse, equations.moments);
    const [fitted, leverages] = [multiply(rows, coefficients), uncertainties(rows, inverse)];
    let squares = 0;
    for (let row = 0; row < rowCount; row++) {
      const residual = centred[row]! - fitted[row]!;
      squares += weights[row]! * residual ** 2;
      errors[row] = residual / Math.max(0.02, 1 - weights[row]! * leverages[row]!);
    }
    // How far the data, rather than the penalty, decided each coefficient.
    const determined = penalties.map((penalty, term) => clamp(1 - penalty * inverse[term * width + term]!, 0, 1));
    const weight = sum(weights);
    const noise = (squares + 0.05 * variance) / Math.max(1, weight - sum(determined));

    if (round >= P.trendRounds) {
      const bounds = boundsOf(targets);
      return {
        trend: { terms: chosen.map(({ term }) => term), ...equations, penalties, centre, weight, noise, bounds },
        coefficients,
        leftOut: errors.map((error, row) => clamp(targets[row]! - error, bounds[0], bounds[1])),
      };
    }
    let strength = 0.1 * variance;
    for (let term = 1; term < width; term++) strength += coefficients[term]! ** 2;
    const typical = strength / sum(determined);
    for (let term = 1; term < width; term++) {
      const prior = (coefficients[term]! ** 2 + P.pooling * typical) / (determined[term]! + P.pooling);
      penalties[term] = clamp(noise / prior, 1e-4, 1e8);
    }
    const tolerated = P.outlierDeviations * Math.max(robustDeviation(errors), 0.05);
    for (let row = 0; row < rowCount; row++) weights[row] = rowWeights[row]! / (1 + (errors[row]! / tolerated) ** 2);
  }
}

function boundsOf(targets: Float64Array): Trend["bounds"] {
  const low = targets.reduce((a, b) => Math.min(a, b));
  const high = targets.reduce((a, b) => Math.max(a, b));
  const margin = Math.min(1, (high - low) / 2);
  return [low - margin, high + margin];
}

/** A short history supports few terms: it keeps those most correlated with the target. */
function strongestTerms(offered: readonly TermColumn[], centred: Float64Array, count: number): readonly TermColumn[] {
  if (offered.length <= count) return offered;
  const scored = offered.map((each) => {
    const { values } = each;
    const centre = mean(values);
    let covariance = 0;
    let squares = 1e-12;
    for (let row = 0; row < values.length; row++) {
      covariance += (values[row]! - centre) * clamp(centred[row]!, -3, 3);
      squares += (values[row]! - centre) ** 2;
    }
    return { each, strength: covariance ** 2 / squares };
  });
  return scored
    .sort((a, b) => b.strength - a.strength)
    .slice(0, count)
    .map(({ each }) => each);
}

/** The trend for requests that lack the same columns. */
export interface Line {
  coefficients: Float64Array;
  inverse: Float64Array;
  /** The sum of squares that it accounts for. */
  explained: number;
}

export function lineWithout(trend: Trend, lost: readonly number[]): Line {
  // A term with an immense penalty gets no coefficient.
  const penalties = trend.penalties.map((penalty, at) =>
    lost.includes(trend.terms[at - 1]?.column ?? -1) ? 1e15 : penalty,
  );
  const inverse = penalisedInverse(trend.gram, penalties);
  const coefficients = solve(inverse, trend.moments);
  return { coefficients, inverse, explained: sum(coefficients.map((value, at) => value * trend.moments[at]!)) };
}

export function lineAt({ centre, terms }: Trend, { coefficients }: Line, row: Float64Array): number {
  let total = centre + coefficients[0]!;
  for (let at = 0; at < terms.length; at++)
    total += coefficients[at + 1]! * termValue(terms[at]!, row[terms[at]!.column]!);
  return total;
}

/** xᵀ(XᵀWX + Λ)⁻¹x: how unsure the trend is at a row, in units of the noise. Near 0 among many like runs. */
export function leverageAt({ terms }: Trend, { inverse }: Line, row: Float64Array): number {
  const [columns, values] = [[0], [1]];
  for (let at = 0; at < terms.length; at++) {
    const value = termValue(terms[at]!, row[terms[at]!.column]!);
    if (value === 0) continue;
    columns.push(at + 1);
    values.push(value);
  }
  return uncertainties({ width: terms.length + 1, starts: [0, values.length], columns, values }, inverse)[0]!;
}
