import { pack, Unpacker } from "../binary.ts";
import type { Table } from "../learner.ts";
import { checkedWeights, checkFinite } from "../training-data.ts";
import { Trees } from "../tree/trees.ts";
import { Forest, type ForestOptions, outOfBagMeans } from "./forest.ts";
import { growForest, IN_BAG } from "./grow.ts";
import { LeafMembers, LeafMembersBuilder } from "./leaf-members.ts";

const FORMAT = { name: "quantile forest", version: 1 };

/** A forest whose leaves remember their rows. `predict` is still the mean of the targets. */
export class QuantileForest extends Forest {
  readonly #members: LeafMembers;
  readonly #leaves: Int32Array;

  constructor(trees: Trees, members: LeafMembers, outOfBag?: Float64Array) {
    super(trees, outOfBag);
    this.#members = members;
    this.#leaves = new Int32Array(trees.roots.length);
  }

  static override load(bytes: Uint8Array): QuantileForest {
    const saved = new Unpacker(FORMAT, bytes);
    const trees = Trees.read(saved);
    return new QuantileForest(trees, LeafMembers.read(saved, trees.leafCount));
  }

  /** Writes to `out` one quantile for each of `levels`, which ascend within 0..1. Allocates nothing. */
  quantiles(row: Float64Array, levels: readonly number[], out: Float64Array): void {
    const { trees } = this;
    const leaves = this.#leaves;
    trees.descendAll(row, leaves);
    for (let tree = 0; tree < leaves.length; tree++) leaves[tree] = trees.leafNumber(leaves[tree]!);
    this.#members.gatherAll(leaves);
    this.#members.takeQuantiles(levels, out);
  }

  /** The forest that the same seed would have grown with at most `count` trees. */
  firstTrees(count: number): QuantileForest {
    const trees = this.trees.first(count);
    return new QuantileForest(trees, this.#members.first(trees.leafCount));
  }

  override save(): Uint8Array {
    return pack(FORMAT, [...this.trees.lists(), ...this.#members.lists()]);
  }
}

export interface QuantileFit {
  forest: QuantileForest;
  /** Per level, per training row: the quantile by the trees that did not see the row, or NaN if all did. */
  outOfBag: (levels: readonly number[]) => Float64Array[];
}

export function fitQuantileForest(table: Table, targets: Float64Array, options: ForestOptions): QuantileFit {
  const { rowCount } = table;
  const weights = checkedWeights(table, targets, options.weights);
  if (options.leafValues) checkFinite("leafValues", options.leafValues, rowCount);
  const builder = new LeafMembersBuilder(options.leafValues ?? targets, weights);
  const growth = growForest(table, targets, { ...options, weights }, builder.addLeaf.bind(builder));
  const { trees, outOfBagLeaves } = growth;
  const members = builder.build();
  return {
    forest: new QuantileForest(trees, members, outOfBagMeans(growth, rowCount)),
    outOfBag(levels) {
      const byLevel = levels.map(() => new Float64Array(rowCount));
      const quantiles = new Float64Array(levels.length);
      for (let row = 0; row < rowCount; row++) {
        for (let at = row; at < outOfBagLeaves.length; at += rowCount) {
          if (outOfBagLeaves[at] !== IN_BAG) members.gather(trees.leafNumber(outOfBagLeaves[at]!));
        }
        members.takeQuantiles(levels, quantiles);
        for (let level = 0; level < levels.length; level++) byLevel[level]![row] = quantiles[level]!;
      }
      return byLevel;
    },
  };
}
