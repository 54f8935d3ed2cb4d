import type { ColumnKind } from "../learner.ts";
import type { Random } from "../random.ts";
import { LabelSearch } from "./label-search.ts";
import type { Node } from "./node.ts";
import { NumberSearch } from "./number-search.ts";
import type { SortedRows } from "./sorted-rows.ts";
import type { Split } from "./trees.ts";

export interface SplitRules {
  minLeafRows: number;
  featureFraction: number;
  randomThresholds: boolean;
}

const NO_GAIN = -1;

/** Finds the split of a node that most reduces the weighted squared error, among columns drawn at random. */
export class Splitter {
  readonly #sorted: SortedRows;
  readonly #node: Node;
  readonly #isLabel: boolean[];
  readonly #rules: SplitRules;
  readonly #triesPerNode: number;
  readonly #numbers: NumberSearch;
  readonly #labels: LabelSearch;
  /** The columns that vary, in the order last drawn. */
  readonly #candidates: Int32Array;

  constructor(sorted: SortedRows, node: Node, kinds: readonly ColumnKind[], rules: SplitRules) {
    this.#sorted = sorted;
    this.#node = node;
    this.#isLabel = kinds.map((kind) => kind === "label");
    this.#rules = rules;
    this.#candidates = new Int32Array(sorted.varying);
    this.#triesPerNode = Math.max(1, Math.round(rules.featureFraction * sorted.varying.length));
    this.#numbers = new NumberSearch(node, rules.minLeafRows);
    this.#labels = new LabelSearch(node, rules.minLeafRows);
  }

  /** Makes a tree depend on its own seed alone. */
  startTree(): void {
    this.#candidates.sort();
  }

  /** Splits the node where it now stands. */
  find(random: Random): Split | undefined {
    const { start, end, variance } = this.#node;
    if (end - start < 2 * this.#rules.minLeafRows || variance === 0) return undefined;
    const sorted = this.#sorted;
    const candidates = this.#candidates;
    const randomCuts = this.#rules.randomThresholds ? random : undefined;
    let bestGain = NO_GAIN;
    let best = -1;
    // Every split of two rows is as good as any other.
    let tries = end - start === 2 ? 1 : this.#triesPerNode;
    for (let drawn = 0; drawn < candidates.length && (tries > 0 || best < 0); drawn++) {
      const pick = (drawn + random() * (candidates.length - drawn)) | 0;
      const column = candidates[pick]!;
      candidates[pick] = candidates[drawn]!;
      candidates[drawn] = column;
      if (!sorted.varies(column, start, end)) continue;
      tries--;
      const values = sorted.columns[column]!;
      const order = sorted.byColumn[column]!;
      const gain = this.#isLabel[column]
        ? this.#labels.improve(bestGain, values, order, randomCuts)
        : this.#numbers.improve(bestGain, values, order, randomCuts);
      if (gain > bestGain) best = column;
      bestGain = gain;
    }
    if (best < 0) return undefined;
    if (this.#isLabel[best]) return this.#labels.split(best);
    return this.#numbers.split(best, sorted.columns[best]!, sorted.byColumn[best]!);
  }
}
