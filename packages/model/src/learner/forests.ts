import { fitQuantileForest, type QuantileForest, type Table } from "@runcast/learners";
import { indexOfLeast, mean } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";

const LEVELS = [0.1, 0.5, 0.9];
const quantiles = new Float64Array(LEVELS.length);

type Shares = [remainder: number, plain: number];
/** Every way to divide three votes among the two forests and the trend alone. */
const SHARES = [3, 2, 1, 0].flatMap((first) =>
  Array.from({ length: 4 - first }, (_, second): Shares => [first / 3, second / 3]),
);

/** Two quantile forests. One learns what the trend leaves. The other ignores the trend, for where that misleads. */
export interface Forests {
  remainder: QuantileForest;
  plain?: QuantileForest;
  shares: Shares;
}

/** What the forests add to the trend's value, and the distances from their median to their 10% and 90% points. */
export function askForests({ remainder, plain, shares }: Forests, row: Float64Array, trend: number) {
  plain?.quantiles(row, LEVELS, quantiles);
  const ofPlain = plain ? shares[1] * (quantiles[1]! - trend) : 0;
  remainder.quantiles(row, LEVELS, quantiles);
  const middle = quantiles[1]!;
  return { shift: shares[0] * middle + ofPlain, below: middle - quantiles[0]!, above: quantiles[2]! - middle };
}

interface Options {
  weights: Float64Array;
  trees: [remainder: number, plain: number];
  seed: number;
}

/** `trend` is each row as the trend predicts it without that row. The results for each row are out of bag. */
export function fitForests(
  table: Table,
  targets: Float64Array,
  trend: Float64Array,
  { weights, trees, seed }: Options,
  P: Parameters,
) {
  const options = { minLeafRows: P.minLeafRows, featureFraction: P.featureFraction, weights };
  // A few rows need fewer trees.
  const effort = (count: number) => Math.ceil(Math.min(count, 0.75 * count + table.rowCount / 50));
  const remainders = targets.map((target, row) => target - trend[row]!);
  const remainder = fitQuantileForest(table, remainders, { ...options, trees: effort(trees[0]), seed });
  const [low, middle, high] = remainder.outOfBag(LEVELS) as [Float64Array, Float64Array, Float64Array];
  // Splitting on plain seconds spends more of the splits on the long runs, which hold most of the error.
  const actual = targets.map(Math.exp);
  const plain =
    trees[1] > 0
      ? fitQuantileForest(table, actual, { ...options, trees: effort(trees[1]), seed: seed + 1, leafValues: targets })
      : undefined;
  const ofPlain = plain?.outOfBag([0.5])[0];

  const at = (row: number, shares: Shares) =>
    trend[row]! + shares[0] * (middle[row] || 0) + (ofPlain ? shares[1] * (ofPlain[row]! - trend[row]! || 0) : 0);
  const lossOf = (shares: Shares) => {
    let loss = 0;
    for (let row = 0; row < actual.length; row++)
      loss += weights[row]! * Math.abs(Math.exp(at(row, shares)) - actual[row]!);
    return loss;
  };
  // A few rows cannot tell luck from skill, so a short history leans on the first forest.
  const best = plain ? SHARES[indexOfLeast(SHARES.map(lossOf))]! : SHARES[0]!;
  const trust = table.rowCount / (table.rowCount + P.shareRuns);
  const shares: Shares = [1 - trust * (1 - best[0]), trust * best[1]];
  const forests: Forests = { remainder: remainder.forest, plain: shares[1] > 0 ? plain?.forest : undefined, shares };
  return {
    forests,
    heldOut: trend.map((_, row) => at(row, shares)),
    below: spreads(low, middle),
    above: spreads(middle, high),
  };
}

/** A row that every tree has seen has no spread. Taken as zero, it would make its error look like a far tail. */
function spreads(lower: Float64Array, upper: Float64Array): Float64Array {
  const distances = upper.map((value, row) => value - lower[row]!);
  if (!distances.includes(NaN)) return distances;
  const typical = mean(distances.filter(Number.isFinite)) || 0;
  return distances.map((distance) => (Number.isNaN(distance) ? typical : distance));
}
