import type { Random } from "../random.ts";
import type { Node } from "./node.ts";
import { isSame } from "./sorted-rows.ts";
import type { Split } from "./trees.ts";

/** A node's rows with one label. A missing label makes a group like any other. */
interface Group {
  label: number;
  rowCount: number;
  weight: number;
  deviation: number;
}

/** Holds the best split of a node by a label column. Such a split is a cut of the labels ordered by mean target. */
export class LabelSearch {
  #groups: Group[] = [];
  /** The groups before this one make up one side. */
  #cut = 0;
  #firstSideIsLighter = false;
  readonly #node: Node;
  readonly #minLeafRows: number;

  constructor(node: Node, minLeafRows: number) {
    this.#node = node;
    this.#minLeafRows = minLeafRows;
  }

  /** Returns the greater of `gainToBeat` and the column's gain. With `random`, only one cut is tried. */
  improve(gainToBeat: number, values: Float64Array, order: Int32Array, random: Random | undefined): number {
    const node = this.#node;
    const groups = groupsByMean(node, values, order);
    const onlyCut = random ? 1 + Math.floor(random() * (groups.length - 1)) : 0;
    const mostRows = node.end - node.start - this.#minLeafRows;
    let best = gainToBeat;
    let rowCount = 0;
    let weight = 0;
    let deviation = 0;
    for (let cut = 1; cut < groups.length; cut++) {
      const group = groups[cut - 1]!;
      rowCount += group.rowCount;
      weight += group.weight;
      deviation += group.deviation;
      const gain = (deviation * deviation) / (weight * (node.weight - weight));
      if (gain > best && rowCount >= this.#minLeafRows && rowCount <= mostRows && (!random || cut === onlyCut)) {
        best = gain;
        this.#groups = groups;
        this.#cut = cut;
        this.#firstSideIsLighter = 2 * weight < node.weight;
      }
    }
    return best;
  }

  /** Sends the lighter side left, so that a label the node never saw follows the heavier one. */
  split(column: number): Split {
    const side = this.#firstSideIsLighter ? this.#groups.slice(0, this.#cut) : this.#groups.slice(this.#cut);
    const labels = new Float64Array(side.map(({ label }) => label)).sort();
    const missingLeft = Number.isNaN(labels[labels.length - 1]);
    return { column, missingLeft, threshold: NaN, leftLabels: missingLeft ? labels.slice(0, -1) : labels };
  }
}

function groupsByMean({ start, end, weights, deviations }: Node, values: Float64Array, order: Int32Array): Group[] {
  const groups: Group[] = [];
  for (let i = start; i < end; ) {
    const first = i;
    const label = values[order[i]!]!;
    let weight = 0;
    let deviation = 0;
    for (; i < end && isSame(values[order[i]!]!, label); i++) {
      weight += weights[order[i]!]!;
      deviation += deviations[order[i]!]!;
    }
    // Insertion sort: nearly every node holds a few labels, and the built-in sort costs more to start.
    let to = groups.length;
    for (; to > 0 && groups[to - 1]!.deviation * weight > deviation * groups[to - 1]!.weight; to--) {
      groups[to] = groups[to - 1]!;
    }
    groups[to] = { label, rowCount: i - first, weight, deviation };
  }
  return groups;
}
