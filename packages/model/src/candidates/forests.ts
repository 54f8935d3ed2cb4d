import { type ForestOptions, fitQuantileForest, type QuantileForest, type Table } from "@runcast/learners";
import { extendRow, withNumberColumns } from "../features/encoder.ts";
import { mean } from "../numbers/statistics.ts";
import type { Candidate, Fit } from "./candidate.ts";

export interface Fitted {
  forest: QuantileForest;
}

const LEVELS = [0.1, 0.5, 0.9];
const quantiles = new Float64Array(LEVELS.length);

/** A quantile forest on log time. */
export const forest: Candidate<Fitted> = {
  fit: ({ table, targets, forestOptions }) => grow(table, targets, forestOptions),
  ask: (fitted, { row }, spread) => ask(fitted, row, spread),
};

/** The trend, and a forest on what it leaves unexplained. */
export const trendForest: Candidate<Fitted> = {
  fit({ table, targets, trendFit: { leftOut }, forestOptions }) {
    const remainders = targets.map((target, row) => target - leftOut[row]!);
    const fit = grow(table, remainders, forestOptions);
    return { ...fit, heldOut: fit.heldOut.map((value, row) => (value || 0) + leftOut[row]!) };
  },
  ask: (fitted, { row, trendValue }, spread) => trendValue + ask(fitted, row, spread),
};

/**
 * Pham et al.'s second stage, which also sees the forecast usage. As published, its splits are judged on plain
 * seconds, which spends them on the long runs.
 */
export const secondStage: Candidate<Fitted> = {
  fit: ({ table, targets, usageColumns, forestOptions }) =>
    grow(withNumberColumns(table, usageColumns), targets.map(Math.exp), { ...forestOptions, leafValues: targets }),
  ask: (fitted, { row, usage }, spread) => ask(fitted, extendRow(row, usage()), spread),
};

function grow(table: Table, targets: Float64Array, options: ForestOptions): Fit<Fitted> {
  const { forest, outOfBag } = fitQuantileForest(table, targets, options);
  const [low, middle, high] = outOfBag(LEVELS) as [Float64Array, Float64Array, Float64Array];
  const below = middle.map((value, row) => value - low[row]!);
  const above = middle.map((value, row) => high[row]! - value);
  return { fitted: { forest }, heldOut: middle, spread: { below: orTypical(below), above: orTypical(above) } };
}

/** A row that every tree has seen has no spread. Taken as zero, it would make its error look like a far tail. */
function orTypical(spreads: Float64Array): Float64Array {
  const typical = mean(spreads.filter(Number.isFinite));
  return spreads.map((spread) => (Number.isNaN(spread) ? typical : spread));
}

function ask({ forest }: Fitted, row: Float64Array, spread: { below: number; above: number }): number {
  forest.quantiles(row, LEVELS, quantiles);
  spread.below = quantiles[1]! - quantiles[0]!;
  spread.above = quantiles[2]! - quantiles[1]!;
  return quantiles[1]!;
}
