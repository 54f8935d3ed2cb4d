import type { Table } from "@runcast/learners";
import { clamp, mean, median, robustDeviation, sum } from "../statistics.ts";
import { type Design, type Term, termValue } from "./design.ts";
import { gram, multiply, penalisedInverse, solve, sparseRows, uncertainties } from "./ridge.ts";

const MAX_TERMS = 150;
const REWEIGHTINGS = 3;
const PENALTY_UPDATES = 2;
/** Residuals beyond this many deviations lose weight, and wild ones nearly all of it. */
const OUTLIER_DEVIATIONS = 3;

export interface Trend {
  intercept: number;
  terms: Term[];
  coefficients: number[];
}

export interface TrendFit {
  trend: Trend;
  /** Each row as predicted by the trend fitted to all the others. */
  leftOut: Float64Array;
  /** The deviation of a new row's error, at each training row. */
  deviations: Float64Array;
}

export function trendAt({ intercept, terms, coefficients }: Trend, row: Float64Array): number {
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

/** What the trend puts down to the provider and the machine type. */
export function machineEffect(trend: Trend, { columns }: Design, row: Float64Array): number {
  const isMachine = ({ shape, column }: Term) => shape === "label" && columns[column]!.name.startsWith("machine.");
  return partialTrend(trend, (term) => (isMachine(term) ? termValue(term, row[term.column]!) : 0));
}

/**
 * Ridge regression that resists outliers and learns a penalty per term (MacKay's evidence updates),
 * so that the few features that matter are not shrunk along with the many that do not.
 */
export function fitTrend(
  table: Table,
  offered: readonly Term[],
  targets: Float64Array,
  rowWeights: Float64Array,
): TrendFit {
  const { rowCount } = table;
  const centre = median(targets);
  const centred = targets.map((target) => target - centre);
  const { terms, columns } = strongestTerms(table, offered, centred);
  const rows = sparseRows([new Float64Array(rowCount).fill(1), ...columns], rowCount);
  const penalties = new Float64Array(rows.width).fill(3);
  penalties[0] = 1e-6;
  const variance = Math.max(1e-8, mean(centred.map((value) => Math.min(Math.abs(value), 3) ** 2)));

  let weights = rowWeights.map((weight, row) => weight / (1 + centred[row]! ** 2 / (9 * variance)));
  for (let round = 1; ; round++) {
    const product = gram(rows, weights);
    let inverse = penalisedInverse(product, penalties);
    let coefficients = solve(rows, inverse, weights, centred);
    let fitted = multiply(rows, coefficients);
    let noise = variance;
    for (let update = 0; update < PENALTY_UPDATES; update++) {
      const determined = penalties.map((penalty, term) => 1 - penalty * inverse[term * rows.width + term]!);
      const squares = sum(fitted.map((value, row) => weights[row]! * (centred[row]! - value) ** 2));
      noise = (squares + 0.05 * variance) / Math.max(1, sum(weights) - sum(determined));
      const typical =
        (sum(coefficients.subarray(1).map((value) => value ** 2)) + 0.1 * variance) / (sum(determined.subarray(1)) + 1);
      const pull = 0.5;
      for (let term = 1; term < rows.width; term++) {
        const prior = (coefficients[term]! ** 2 + pull * typical) / (determined[term]! + pull);
        penalties[term] = clamp(noise / prior, 1e-4, 1e8);
      }
      inverse = penalisedInverse(product, penalties);
      coefficients = solve(rows, inverse, weights, centred);
      fitted = multiply(rows, coefficients);
    }

    const unsure = uncertainties(rows, inverse);
    const errors = fitted.map(
      (value, row) => (centred[row]! - value) / Math.max(0.02, 1 - weights[row]! * unsure[row]!),
    );
    if (round === REWEIGHTINGS) {
      return {
        trend: { intercept: centre + coefficients[0]!, terms, coefficients: [...coefficients.subarray(1)] },
        leftOut: errors.map((error, row) => targets[row]! - error),
        deviations: unsure.map((value) => Math.sqrt(noise * (1 + value))),
      };
    }
    const tolerated = OUTLIER_DEVIATIONS * Math.max(robustDeviation(errors), 0.05);
    weights = rowWeights.map((weight, row) => weight / (1 + (errors[row]! / tolerated) ** 2));
  }
}

/** A short history supports few terms: it keeps those most correlated with the target. */
function strongestTerms(table: Table, offered: readonly Term[], centred: Float64Array) {
  const scored = offered.map((term) => {
    const values = table.columns[term.column]!.map((value) => termValue(term, value));
    const centre = mean(values);
    let covariance = 0;
    let squares = 1e-12;
    for (let row = 0; row < values.length; row++) {
      covariance += (values[row]! - centre) * clamp(centred[row]!, -3, 3);
      squares += (values[row]! - centre) ** 2;
    }
    return { term, values, strength: covariance ** 2 / squares };
  });
  const kept = scored.sort((a, b) => b.strength - a.strength).slice(0, Math.min(MAX_TERMS, 16 + table.rowCount / 2));
  return { terms: kept.map(({ term }) => term), columns: kept.map(({ values }) => values) };
}
