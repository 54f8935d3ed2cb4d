import type { Table } from "@runcast/learners";
import { type Point, type Term, termValue } from "../features/design.ts";
import { gram, multiply, penalisedInverse, solve, sparseRows, uncertainties } from "../numbers/ridge.ts";
import { clamp, mean, median, robustDeviation, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { rounds, outlierDeviations, pooling } = PARAMETERS.trend;

export interface TrendInputs {
  table: Table;
  terms: readonly Term[];
  /** The cost of a fit grows with the cube of this. */
  maxTerms: number;
}

export interface Trend {
  intercept: number;
  terms: Term[];
  coefficients: number[];
  /** Features in a combination never seen can add up to anything, so answers are held within these. */
  bounds: [low: number, high: number];
}

export interface TrendFit {
  trend: Trend;
  /** Each row as predicted by the trend fitted to all the others. */
  leftOut: Float64Array;
  /** The deviation of a new row's error, at each training row. */
  deviations: Float64Array;
}

export function trendAt(trend: Trend, row: Float64Array): number {
  return clamp(unboundedAt(trend, row), trend.bounds[0], trend.bounds[1]);
}

/** What going on beyond the range seen adds. No running time is taken to grow faster than the cube of an input. */
export function extrapolation(trend: Trend, { row, beyond }: Point): number {
  if (!beyond) return 0;
  let distance = 0;
  for (let column = 0; column < row.length; column++)
    distance = Math.max(distance, Math.abs(beyond[column]! - row[column]!) || 0);
  return clamp(unboundedAt(trend, beyond) - unboundedAt(trend, row), -3 * distance, 3 * distance);
}

function unboundedAt({ intercept, terms, coefficients }: Trend, row: Float64Array): number {
  let total = intercept;
  for (let i = 0; i < terms.length; i++) total += coefficients[i]! * termValue(terms[i]!, row[terms[i]!.column]!);
  return total;
}

/** What the chosen terms alone contribute. */
export function partialTrend({ terms, coefficients }: Trend, valueOf: (term: Term) => number): number {
  let total = 0;
  for (let i = 0; i < terms.length; i++) total += coefficients[i]! * valueOf(terms[i]!);
  return total;
}

/**
 * Ridge regression that resists outliers and learns a penalty per term (MacKay's evidence updates),
 * so that the few features that matter are not shrunk along with the many that do not.
 */
export function fitTrend(
  { table, terms: offered, maxTerms }: TrendInputs,
  targets: Float64Array,
  rowWeights: Float64Array,
): TrendFit {
  const { rowCount } = table;
  const centre = median(targets);
  const centred = targets.map((target) => target - centre);
  const { terms, columns } = strongestTerms(table, offered, centred, Math.min(maxTerms, 16 + rowCount / 3));
  const rows = sparseRows([new Float64Array(rowCount).fill(1), ...columns], rowCount);
  const variance = Math.max(1e-8, mean(centred.map((value) => Math.min(Math.abs(value), 3) ** 2)));
  const penalties = new Float64Array(rows.width).fill(3);
  penalties[0] = 1e-6;

  let weights = rowWeights.map((weight, row) => weight / (1 + centred[row]! ** 2 / (9 * variance)));
  for (let round = 1; ; round++) {
    const inverse = penalisedInverse(gram(rows, weights), penalties);
    const coefficients = solve(rows, inverse, weights, centred);
    const residuals = multiply(rows, coefficients).map((value, row) => centred[row]! - value);
    const unsure = uncertainties(rows, inverse);
    const errors = residuals.map((residual, row) => residual / Math.max(0.02, 1 - weights[row]! * unsure[row]!));
    // How far the data, rather than the penalty, decided each coefficient.
    const determined = penalties.map((penalty, term) => clamp(1 - penalty * inverse[term * rows.width + term]!, 0, 1));
    const squares = sum(residuals.map((residual, row) => weights[row]! * residual ** 2));
    const noise = (squares + 0.05 * variance) / Math.max(1, sum(weights) - sum(determined));

    if (round === rounds) {
      const bounds = boundsOf(targets);
      return {
        trend: { intercept: centre + coefficients[0]!, terms, coefficients: [...coefficients.subarray(1)], bounds },
        leftOut: errors.map((error, row) => clamp(targets[row]! - error, ...bounds)),
        deviations: unsure.map((value) => Math.sqrt(noise * (1 + Math.max(0, value)))),
      };
    }
    const strength = sum(coefficients.subarray(1).map((value) => value ** 2)) + 0.1 * variance;
    const typical = strength / sum(determined);
    for (let term = 1; term < rows.width; term++) {
      const prior = (coefficients[term]! ** 2 + pooling * typical) / (determined[term]! + pooling);
      penalties[term] = clamp(noise / prior, 1e-4, 1e8);
    }
    const tolerated = outlierDeviations * Math.max(robustDeviation(errors), 0.05);
    weights = rowWeights.map((weight, row) => weight / (1 + (errors[row]! / tolerated) ** 2));
  }
}

function boundsOf(targets: Float64Array): Trend["bounds"] {
  const low = targets.reduce((a, b) => Math.min(a, b));
  const high = targets.reduce((a, b) => Math.max(a, b));
  const margin = Math.min(1, (high - low) / 2);
  return [low - margin, high + margin];
}

/** A short history supports few terms: it keeps those most correlated with the target. */
function strongestTerms(table: Table, offered: readonly Term[], centred: Float64Array, count: number) {
  const scored = offered.map((term) => {
    const column = table.columns[term.column]!;
    const values = new Float64Array(column.length);
    for (let row = 0; row < values.length; row++) values[row] = termValue(term, column[row]!);
    const centre = mean(values);
    let covariance = 0;
    let squares = 1e-12;
    for (let row = 0; row < values.length; row++) {
      covariance += (values[row]! - centre) * clamp(centred[row]!, -3, 3);
      squares += (values[row]! - centre) ** 2;
    }
    return { term, values, strength: covariance ** 2 / squares };
  });
  const kept = scored.sort((a, b) => b.strength - a.strength).slice(0, count);
  return { terms: kept.map(({ term }) => term), columns: kept.map(({ values }) => values) };
}
