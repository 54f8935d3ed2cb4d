import { pack, Unpacker } from "../binary.ts";
import type { FitOptions, Learner, Regressor, Table } from "../learner.ts";
import { checkedWeights } from "../training-data.ts";
import { Trees } from "../tree/trees.ts";
import { type ForestSettings, type Growth, growForest, IN_BAG } from "./grow.ts";

export interface ForestOptions extends FitOptions, ForestSettings {
  /** For a quantile forest: what quantiles are taken over, when not the targets that guide the splits. */
  leafValues?: Float64Array;
}

const FORMAT = { name: "forest", version: 1 };

/** Breiman's random forest for regression: the mean of its trees. */
export class Forest implements Regressor {
  readonly outOfBag: Float64Array | undefined;
  protected readonly trees: Trees;

  constructor(trees: Trees, outOfBag?: Float64Array) {
    this.trees = trees;
    this.outOfBag = outOfBag;
  }

  static load(bytes: Uint8Array): Forest {
    return new Forest(Trees.read(new Unpacker(FORMAT, bytes)));
  }

  predict(row: Float64Array): number {
    const { trees } = this;
    let sum = 0;
    for (const root of trees.roots) sum += trees.leafValue(trees.descend(root, row, 0));
    return sum / trees.roots.length;
  }

  save(): Uint8Array {
    return pack(FORMAT, this.trees.lists());
  }
}

export function fitForest(table: Table, targets: Float64Array, options: ForestOptions): Forest {
  const growth = growForest(table, targets, { ...options, weights: checkedWeights(table, targets, options.weights) });
  return new Forest(growth.trees, outOfBagMeans(growth, table.rowCount));
}

export function forestLearner(settings: ForestSettings = {}): Learner {
  return {
    name: FORMAT.name,
    fit: (table, targets, options) => fitForest(table, targets, { ...settings, ...options }),
    load: (bytes) => Forest.load(bytes),
  };
}

export function outOfBagMeans({ trees, outOfBagLeaves }: Growth, rowCount: number): Float64Array {
  const sums = new Float64Array(rowCount);
  const counts = new Int32Array(rowCount);
  for (let treeStart = 0; treeStart < outOfBagLeaves.length; treeStart += rowCount) {
    for (let row = 0; row < rowCount; row++) {
      const leaf = outOfBagLeaves[treeStart + row]!;
      if (leaf === IN_BAG) continue;
      sums[row]! += trees.leafValue(leaf);
      counts[row]!++;
    }
  }
  return sums.map((sum, row) => sum / counts[row]!);
}
