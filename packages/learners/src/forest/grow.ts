import { shortened } from "../binary.ts";
import type { FitOptions, Table } from "../learner.ts";
import { type Random, seededRandom } from "../random.ts";
import { checkCount, extent, rowMajor, weightedRows } from "../training-data.ts";
import { Node } from "../tree/node.ts";
import { SortedRows } from "../tree/sorted-rows.ts";
import { type SplitRules, Splitter } from "../tree/splitter.ts";
import { type Trees, TreesBuilder } from "../tree/trees.ts";

export interface ForestSettings {
  /** 100 by default. */
  trees?: number;
  /** The fewest distinct training rows in a leaf; 1 by default. */
  minLeafRows?: number;
  /** The share of the columns tried at each split; 1 by default. */
  featureFraction?: number;
  /** Extra-trees: each tried column offers one threshold, uniform between the node's least and greatest value. */
  randomThresholds?: boolean;
}

export interface Growth {
  trees: Trees;
  /** At `tree * rowCount + row`: the leaf node that the row reaches, or IN_BAG where the tree was grown on it. */
  outOfBagLeaves: Int32Array;
}

export const IN_BAG = -1;

/** Told of each leaf in turn, with its rows as a range of `rows`. */
export type LeafListener = (rows: Int32Array, start: number, end: number, random: Random) => void;

/** Leaf means may be rounded by this share of the targets' range. */
const LEAF_PRECISION = 1e-5;

/** Grows each tree on its own bootstrap sample. `weights` are those that `checkedWeights` returned. */
export function growForest(
  table: Table,
  targets: Float64Array,
  options: ForestSettings & Required<FitOptions>,
  onLeaf?: LeafListener,
): Growth {
  const { trees: treeCount = 100, minLeafRows = 1, featureFraction = 1, randomThresholds = false, weights } = options;
  checkCount("trees", treeCount);
  checkCount("minLeafRows", minLeafRows);
  if (!(featureFraction > 0 && featureFraction <= 1)) {
    throw new RangeError(`featureFraction must be above 0 and at most 1, not ${featureFraction}`);
  }
  const { rowCount } = table;
  const grower = new TreeGrower(table, targets, { minLeafRows, featureFraction, randomThresholds });
  const { bagWeights } = grower;
  const eligible = weightedRows(weights);
  const outOfBagLeaves = new Int32Array(treeCount * rowCount);
  const seeds = seededRandom(options.seed);
  for (let tree = 0; tree < treeCount; tree++) {
    const random = seededRandom(seeds() * 2 ** 32);
    bagWeights.fill(0);
    for (let draw = 0; draw < eligible.length; draw++) {
      const row = eligible[Math.floor(random() * eligible.length)]!;
      bagWeights[row]! += weights[row]!;
      outOfBagLeaves[tree * rowCount + row] = IN_BAG;
    }
    grower.grow(random, onLeaf);
  }
  const trees = grower.builder.build();
  placeOutOfBagRows(table, trees, outOfBagLeaves);
  return { trees, outOfBagLeaves };
}

function placeOutOfBagRows(table: Table, trees: Trees, leaves: Int32Array): void {
  const rows = rowMajor(table);
  let at = 0;
  for (const root of trees.roots) {
    for (let row = 0; row < table.rowCount; row++, at++) {
      if (leaves[at] !== IN_BAG) leaves[at] = trees.descend(root, rows, row * table.columns.length);
    }
  }
}

/** Owns the working memory that all of a forest's trees share. */
class TreeGrower {
  readonly builder = new TreesBuilder();
  /** Set before each tree: each row's weight times how often it was drawn. */
  readonly bagWeights: Float64Array;
  readonly #sorted: SortedRows;
  readonly #node: Node;
  readonly #splitter: Splitter;
  readonly #fewestToSplit: number;
  readonly #leafTolerance: number;

  constructor(table: Table, targets: Float64Array, rules: SplitRules) {
    this.bagWeights = new Float64Array(table.rowCount);
    this.#sorted = new SortedRows(table.columns, table.rowCount);
    this.#node = new Node(targets, this.bagWeights);
    this.#splitter = new Splitter(this.#sorted, this.#node, table.kinds, rules);
    this.#fewestToSplit = 2 * rules.minLeafRows;
    const { min, max } = extent(targets);
    this.#leafTolerance = (max - min) * LEAF_PRECISION;
  }

  grow(random: Random, onLeaf?: LeafListener): void {
    const sorted = this.#sorted;
    this.#splitter.startTree();
    // In preorder each node starts where the last leaf ended, so only the ends are stacked.
    const ends = [sorted.select(this.bagWeights)];
    for (let start = 0; ends.length > 0; ) {
      const end = ends[ends.length - 1]!;
      this.#node.moveTo(sorted.rows, start, end);
      const split = this.#splitter.find(random);
      if (split) {
        this.builder.addSplit(split);
        ends.push(sorted.partition(split, start, end, this.#fewestToSplit));
      } else {
        this.builder.addLeaf(shortened(this.#node.mean, this.#leafTolerance));
        onLeaf?.(sorted.rows, start, end, random);
        start = ends.pop()!;
      }
    }
  }
}
