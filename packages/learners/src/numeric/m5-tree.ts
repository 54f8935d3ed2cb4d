import { extent } from "../training-data.ts";
import { Node } from "../tree/node.ts";
import { between } from "../tree/number-search.ts";
import { SortedRows } from "../tree/sorted-rows.ts";
import type { Split } from "../tree/trees.ts";
import { fitLine, type Line, lineAt } from "./least-squares.ts";
import { type Examples, pickExamples } from "./numeric-learner.ts";

/** A pruned model tree. Every node has a linear model, because smoothing blends those on the way to a leaf. */
export interface ModelTree {
  rowCount: number;
  line: Line;
  branch?: { split: Split; left: ModelTree; right: ModelTree };
}

interface Subtree extends ModelTree {
  /** The features tested at or below the node before pruning: the only ones its model may use. */
  features: number[];
  squaredError: number;
  parameterCount: number;
}

/** Per feature, the values that the splits above send to a node, within the 0..1 of the training rows. */
type Region = readonly { min: number; max: number }[];

// Weka's constants.
/** A node is a leaf once its deviation is under 5% of the root's. */
const LEAF_VARIANCE_SHARE = 0.05 ** 2;
/** Each side of a split gets at least a fifth of the rows, which also bounds the depth. */
const SMALLEST_SIDE = 1 / 5;
/** A side's impurity is this power of its variance. */
const IMPURITY_POWER = 1 / 5;
const PENALTY_PER_PARAMETER = 2;
const PENALTY_WHEN_UNDERDETERMINED = 10;

/** Quinlan's M5 as Wang and Witten rebuilt it: grow, then prune wherever one linear model does as well. */
export function growModelTree(examples: Examples, minRowsToSplit: number): ModelTree {
  const { width, rows, targets, weights } = examples;
  const columns = Array.from({ length: width }, (_, column) => targets.map((_, row) => rows[row]![column]!));
  const sorted = new SortedRows(columns, rows.length);
  const node = new Node(targets, weights);
  node.moveTo(sorted.rows, 0, sorted.select(weights));
  const leafVariance = node.variance * LEAF_VARIANCE_SHARE;

  function grow(start: number, end: number, region: Region): Subtree {
    node.moveTo(sorted.rows, start, end);
    const split = end - start >= minRowsToSplit && node.variance > leafVariance ? bestSplit(sorted, node) : undefined;
    const here = pickExamples(examples, [...sorted.rows.subarray(start, end)]);
    if (!split) return asLeaf(here, [], region);
    const middle = sorted.partition(split, start, end, minRowsToSplit);
    const { column, threshold } = split;
    const left = grow(start, middle, region.with(column, { ...region[column]!, max: threshold }));
    const right = grow(middle, end, region.with(column, { ...region[column]!, min: threshold }));
    const leaf = asLeaf(here, [...new Set([column, ...left.features, ...right.features])], region);
    const subtree = {
      ...leaf,
      branch: { split, left, right },
      squaredError: left.squaredError + right.squaredError,
      parameterCount: left.parameterCount + right.parameterCount + 1,
    };
    return expectedError(leaf) <= expectedError(subtree) ? leaf : subtree;
  }
  return grow(
    0,
    rows.length,
    columns.map(() => ({ min: 0, max: 1 })),
  );
}

function asLeaf(examples: Examples, features: number[], region: Region): Subtree {
  const { rows, targets, weights } = examples;
  const line = supportedLine(examples, features, region);
  return {
    rowCount: rows.length,
    line,
    features,
    squaredError: rows.reduce((sum, row, i) => sum + weights[i]! * (targets[i]! - lineAt(line, row)) ** 2, 0),
    parameterCount: 1 + features.filter((feature) => line[feature] !== 0).length,
  };
}

/**
 * A node answers for its whole region, though its rows may fill only a sliver of it. Runs that read the same file differ
 * by a few bytes, and a slope fitted to those bytes is absurd anywhere else. So, unlike Weka, we refit without a feature
 * whose slope would carry a prediction further than the whole range of the targets, which is 1, beyond the rows.
 */
function supportedLine(examples: Examples, features: readonly number[], region: Region): Line {
  const line = fitLine(examples, features);
  const reaches = features.map((feature) => {
    if (line[feature] === 0) return 0;
    const seen = extent(Float64Array.from(examples.rows, (row) => row[feature]!));
    const { min, max } = region[feature]!;
    return Math.abs(line[feature]!) * Math.max(seen.min - min, max - seen.max);
  });
  const furthest = Math.max(...reaches);
  return furthest > 1 ? supportedLine(examples, features.toSpliced(reaches.indexOf(furthest), 1), region) : line;
}

/** The training error, raised for the parameters that were fitted to get it. */
function expectedError({ rowCount, parameterCount, squaredError }: Subtree): number {
  const penalty =
    rowCount > parameterCount
      ? (rowCount + PENALTY_PER_PARAMETER * parameterCount) / (rowCount - parameterCount)
      : PENALTY_WHEN_UNDERDETERMINED;
  return penalty * Math.sqrt(squaredError);
}

function bestSplit(sorted: SortedRows, node: Node): Split | undefined {
  const { start, end, weights, deviations } = node;
  const fewestRows = Math.max(1, Math.floor((end - start) * SMALLEST_SIDE));
  const nodeSquares = node.variance * node.weight;
  let leastImpurity = impurity(node.weight, 0, nodeSquares);
  let best: Split | undefined;
  for (const column of sorted.varying) {
    if (!sorted.varies(column, start, end)) continue;
    const values = sorted.columns[column]!;
    const order = sorted.byColumn[column]!;
    let weight = 0;
    let sum = 0;
    let squares = 0;
    for (let cut = start + 1; cut <= end - fewestRows; cut++) {
      const row = order[cut - 1]!;
      const next = values[order[cut]!]!;
      weight += weights[row]!;
      sum += deviations[row]!;
      squares += (deviations[row]! * deviations[row]!) / weights[row]!;
      if (cut - start < fewestRows || values[row] === next) continue;
      const total = impurity(weight, sum, squares) + impurity(node.weight - weight, -sum, nodeSquares - squares);
      if (total >= leastImpurity) continue;
      leastImpurity = total;
      best = { column, threshold: between(values[row]!, next), missingLeft: false, leftLabels: undefined };
    }
  }
  return best;
}

function impurity(weight: number, sum: number, squares: number): number {
  return weight * Math.max(0, squares / weight - (sum / weight) ** 2) ** IMPURITY_POWER;
}
