import { fitTrend } from "../candidates/trend-fit.ts";
import { designRows, type TrainingColumn } from "../features/design.ts";
import { PREFIX } from "../features/features.ts";
import { mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { upstreamColumns, limitsGain, baselineTerms } = PARAMETERS.contest;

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
    .map((each) => ({ each, strength: explained(each.raw, targets, weights) }))
    .sort((a, b) => b.strength - a.strength)
    .slice(upstreamColumns);
  return columns.filter((column) => !weaker.some(({ each }) => each === column));
}

/** The sum of squares that a straight line on the log scale accounts for. */
function explained(raw: Float64Array, targets: Float64Array, weights: Float64Array): number {
  const rows: number[] = [];
  for (let row = 0; row < raw.length; row++) if (weights[row]! > 0 && !Number.isNaN(raw[row])) rows.push(row);
  const logs = rows.map((row) => Math.log(raw[row]! + 1e-3));
  const centre = mean(logs);
  let covariance = 0;
  let squares = 1e-12;
  for (let at = 0; at < rows.length; at++) {
    covariance += (logs[at]! - centre) * targets[rows[at]!]!;
    squares += (logs[at]! - centre) ** 2;
  }
  return covariance ** 2 / squares;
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
