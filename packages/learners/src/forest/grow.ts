import { shortened } from "../binary.ts";
import type { FitOptions, Table } from "../learner.ts";
import { type Random, seededRandom } from "../random.ts";
import { checkCount, extent, rowMajor, weightedRows } from "../training-data.ts";
import type { Sample } from "./histogram.ts";
import { Splitter } from "./splitter.ts";
import { goesLeft, type Split, type Trees, TreesBuilder } from "./trees.ts";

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
  const splitter = new Splitter(table, { minLeafRows, featureFraction, randomThresholds });
  const grower = new TreeGrower(table, targets, splitter, onLeaf);
  const eligible = weightedRows(weights);
  const outOfBagLeaves = new Int32Array(treeCount * rowCount);
  const bagWeights = new Float64Array(rowCount);
  const seeds = seededRandom(options.seed);
  for (let tree = 0; tree < treeCount; tree++) {
    const random = seededRandom(seeds() * 2 ** 32);
    bagWeights.fill(0);
    for (let draw = 0; draw < eligible.length; draw++) {
      const row = eligible[Math.floor(random() * eligible.length)]!;
      bagWeights[row]! += weights[row]!;
      outOfBagLeaves[tree * rowCount + row] = IN_BAG;
    }
    grower.grow(bagWeights, random);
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
  readonly #columns: readonly Float64Array[];
  readonly #targets: Float64Array;
  readonly #splitter: Splitter;
  readonly #onLeaf: LeafListener | undefined;
  readonly #sample: Sample;
  readonly #rightRows: Int32Array;
  readonly #leafTolerance: number;

  constructor({ rowCount, columns }: Table, targets: Float64Array, splitter: Splitter, onLeaf?: LeafListener) {
    this.#columns = columns;
    this.#targets = targets;
    this.#splitter = splitter;
    this.#onLeaf = onLeaf;
    this.#sample = {
      rows: new Int32Array(rowCount),
      weights: new Float64Array(rowCount),
      deviations: new Float64Array(rowCount),
    };
    this.#rightRows = new Int32Array(rowCount);
    const { min, max } = extent(targets);
    this.#leafTolerance = (max - min) * LEAF_PRECISION;
  }

  grow(bagWeights: Float64Array, random: Random): void {
    let size = 0;
    for (let row = 0; row < bagWeights.length; row++) {
      if (bagWeights[row]! > 0) this.#sample.rows[size++] = row;
    }
    this.#splitter.startTree();
    // Nodes are ranges of the sample. In preorder each starts where the last leaf ended, so only ends are stacked.
    const ends = [size];
    for (let start = 0; start < size; ) {
      const end = ends[ends.length - 1]!;
      const split = this.#addNode(start, end, bagWeights, random);
      if (split) ends.push(this.#partition(split, start, end));
      else start = ends.pop()!;
    }
  }

  #addNode(start: number, end: number, bagWeights: Float64Array, random: Random): Split | undefined {
    const { rows, weights, deviations } = this.#sample;
    const targets = this.#targets;
    // Measured from one of the targets, the mean of equal targets is exact.
    const origin = targets[rows[start]!]!;
    let weight = 0;
    let sum = 0;
    let spread = 0;
    for (let i = start; i < end; i++) {
      const offset = targets[rows[i]!]! - origin;
      weights[i] = bagWeights[rows[i]!]!;
      weight += weights[i]!;
      sum += weights[i]! * offset;
      spread += Math.abs(offset);
    }
    const mean = origin + sum / weight;
    for (let i = start; i < end; i++) deviations[i] = weights[i]! * (targets[rows[i]!]! - mean);
    const split = spread > 0 ? this.#splitter.find(this.#sample, start, end, weight, random) : undefined;
    if (split) {
      this.builder.addSplit(split);
    } else {
      this.builder.addLeaf(shortened(mean, this.#leafTolerance));
      this.#onLeaf?.(rows, start, end, random);
    }
    return split;
  }

  /** Returns where the right child starts. Rows keep their order, so columns are read forwards. */
  #partition(split: Split, start: number, end: number): number {
    const { rows } = this.#sample;
    const rightRows = this.#rightRows;
    const column = this.#columns[split.column]!;
    let middle = start;
    let rightCount = 0;
    for (let i = start; i < end; i++) {
      const row = rows[i]!;
      if (goesLeft(split, column[row]!)) rows[middle++] = row;
      else rightRows[rightCount++] = row;
    }
    for (let i = 0; i < rightCount; i++) rows[middle + i] = rightRows[i]!;
    return middle;
  }
}
