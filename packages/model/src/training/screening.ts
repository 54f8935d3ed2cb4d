import { fitTrend } from "../candidates/trend-fit.ts";
import { designRows, type TrainingColumn } from "../features/design.ts";
import { followsDrift, PREFIX } from "../features/features.ts";
import { mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { upstreamColumns, limitsGain, baselineTerms, minStandardErrors } = PARAMETERS.contest;

/**
 * A task late in a pipeline has dozens of upstream measurements, nearly all of them copies of one size or noise.
 * Keeps those that explain most of the targets.
 */
export function withStrongestUpstream(
  columns: TrainingColumn[],
  targets: Float64Array,
  weights: Float64Array,
): TrainingColumn[] {
  const weaker = columns
    .filter(({ column }) => column.name.startsWith(PREFIX.upstream))
    .map((each) => ({ each, strength: lineThrough(each.raw, targets, weights).explained }))
    .sort((a, b) => b.strength - a.strength)
    .slice(upstreamColumns);
  return columns.filter((column) => !weaker.some(({ each }) => each === column));
}

/**
 * Tasks of one batch share their context, so held-out errors cannot tell when a model has only learned the batches by
 * heart. Earlier durations can only be a guide where longer ones went with longer runs, and are dropped elsewhere.
 */
export function withTellingHistory(
  columns: TrainingColumn[],
  targets: Float64Array,
  weights: Float64Array,
): TrainingColumn[] {
  return columns.filter(({ column, raw }) => {
    if (!followsDrift(column.name)) return true;
    // Neighbouring rows with the same value are one batch, and count once.
    const firsts = weights.map((weight, row) => (raw[row] === raw[row - 1] ? 0 : weight));
    const { correlation, rows } = lineThrough(raw, targets, firsts);
    return correlation * Math.sqrt(rows) > minStandardErrors;
  });
}

/** A straight line on the log scale, and the sum of squares that it accounts for. */
function lineThrough(raw: Float64Array, targets: Float64Array, weights: Float64Array) {
  const rows: number[] = [];
  for (let row = 0; row < raw.length; row++) if (weights[row]! > 0 && !Number.isNaN(raw[row])) rows.push(row);
  const [xs, ys] = [rows.map((row) => Math.log(raw[row]! + 1e-3)), rows.map((row) => targets[row]!)];
  const [centreX, centreY] = [mean(xs), mean(ys)];
  let [covariance, squaresX, squaresY] = [0, 1e-12, 1e-12];
  for (let at = 0; at < rows.length; at++) {
    covariance += (xs[at]! - centreX) * (ys[at]! - centreY);
    squaresX += (xs[at]! - centreX) ** 2;
    squaresY += (ys[at]! - centreY) ** 2;
  }
  return {
    rows: rows.length,
    explained: covariance ** 2 / squaresX,
    correlation: covariance / Math.sqrt(squaresX * squaresY),
  };
}

/**
 * A limit that a person chose tells much about a job. One that Runcast advised only repeats the other features, and a
 * model that leant on it would be misled by the next request's own limit. So limits stay only where they add something.
 */
export function withTellingLimits(
  columns: TrainingColumn[],
  targets: Float64Array,
  weights: Float64Array,
): TrainingColumn[] {
  const others = columns.filter(({ column }) => !column.name.startsWith(PREFIX.limit));
  if (others.length === columns.length) return columns;
  const errorWith = (some: TrainingColumn[]) => {
    const { leftOut } = fitTrend({ ...designRows(some, targets.length), maxTerms: baselineTerms }, targets, weights);
    return mean(targets.map((target, row) => weights[row]! * Math.abs(target - leftOut[row]!)));
  };
  return errorWith(columns) < (1 - limitsGain) * errorWith(others) ? columns : others;
}
