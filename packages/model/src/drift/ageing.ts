import { pickRows, type Table } from "@runcast/learners";
import { fitTrend, type TrendInputs } from "../candidates/trend-fit.ts";
import { robustDeviation } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { findRegimes, type RegimeOptions } from "./regimes.ts";

const { earlierWeight, reshapedErrorRatio, minRuns, selfSufficientRuns } = PARAMETERS.regimes;

/** How to make each row of a history speak for the present. */
export interface Ageing {
  /** To add to each row's log duration. */
  shifts: Float64Array;
  weights: Float64Array;
  /** The first row after the latest change, or 0. */
  changedAt: number;
}

export interface AgeingOptions extends RegimeOptions {
  /** The rows at which the drift policy saw changes begin, in order. */
  driftRows: readonly number[];
}

export function sliceRows(table: Table, from: number, to: number): Table {
  if (to - from === table.rowCount) return table;
  const rows = Array.from({ length: to - from }, (_, index) => from + index);
  return pickRows(table, rows);
}

/**
 * Runs from before a step are scaled to today's level and lose weight. If more than the level has changed, they count
 * for nothing once there are enough new ones. The rows are in time order, and `residuals` are a trend's.
 */
export function ageHistory(
  inputs: TrendInputs,
  targets: Float64Array,
  residuals: Float64Array,
  options: AgeingOptions,
): Ageing {
  const { driftRows, runningCount = 0 } = options;
  const count = targets.length;
  const { starts, shifts, remainders } = findRegimes(inputs.table, residuals, {
    ...options,
    isSuspect: driftRows.length > 0,
  });
  const weights = new Float64Array(count).fill(1);
  const reshapedAt = [...driftRows, ...starts]
    .sort((a, b) => a - b)
    .find((row) => count - row > runningCount / 2 && isReshapedAt(remainders, row));
  if (reshapedAt === undefined)
    return { shifts, weights: weights.fill(earlierWeight, 0, starts.at(-1)), changedAt: starts.at(-1)! };

  const laterInputs = { ...inputs, table: sliceRows(inputs.table, reshapedAt, count) };
  const laterTargets = targets.subarray(reshapedAt);
  const { leftOut } = fitTrend(laterInputs, laterTargets, weights.subarray(reshapedAt));
  const later = ageHistory(
    laterInputs,
    laterTargets,
    laterTargets.map((target, row) => target - leftOut[row]!),
    { ...options, driftRows: driftRows.filter((row) => row > reshapedAt).map((row) => row - reshapedAt) },
  );
  // Until the new runs can stand alone, the old ones together weigh as much as one of them.
  weights.fill(count - reshapedAt < selfSufficientRuns ? 1 / reshapedAt : 0).set(later.weights, reshapedAt);
  shifts.fill(0).set(later.shifts, reshapedAt);
  return { shifts, weights, changedAt: reshapedAt + later.changedAt };
}

function isReshapedAt(remainders: Float64Array, row: number): boolean {
  if (row < minRuns || remainders.length - row < minRuns) return false;
  const before = Math.max(0.05, robustDeviation(remainders.subarray(0, row)));
  return robustDeviation(remainders.subarray(row)) > reshapedErrorRatio * before;
}
