import { shortened } from "../binary.ts";
import type { Random } from "../random.ts";
import type { Node } from "./node.ts";
import type { Split } from "./trees.ts";

/** Holds the best split of a node by a number column. A cut is the position of the first row to go right. */
export class NumberSearch {
  readonly #node: Node;
  readonly #minLeafRows: number;
  // The best split so far.
  #gain = NaN;
  #cut = 0;
  #leftWeight = NaN;
  #missingLeft = false;
  /** NaN for the midpoint. */
  #threshold = NaN;

  constructor(node: Node, minLeafRows: number) {
    this.#node = node;
    this.#minLeafRows = minLeafRows;
  }

  /** Returns the greater of `gainToBeat` and the column's gain. With `random`, only one threshold is tried. */
  improve(gainToBeat: number, values: Float64Array, order: Int32Array, random: Random | undefined): number {
    const { start, end } = this.#node;
    let presentEnd = end;
    while (Number.isNaN(values[order[presentEnd - 1]!])) presentEnd--;
    let firstCut = start + 1;
    let lastCut = presentEnd - 1;
    let threshold = NaN;
    if (random) {
      const share = random();
      threshold = (1 - share) * values[order[start]!]! + share * values[order[lastCut]!]!;
      while (firstCut < lastCut) {
        const middle = (firstCut + lastCut) >>> 1;
        if (values[order[middle]!]! <= threshold) firstCut = middle + 1;
        else lastCut = middle;
      }
    }
    this.#gain = gainToBeat;
    this.#scan(values, order, firstCut, lastCut, end);
    if (presentEnd < end) {
      this.#scan(values, order, firstCut, lastCut, presentEnd);
      this.#scan(values, order, presentEnd, presentEnd, end);
    }
    if (this.#gain > gainToBeat) this.#threshold = threshold;
    return this.#gain;
  }

  split(column: number, values: Float64Array, order: Int32Array): Split {
    const sawMissing = Number.isNaN(values[order[this.#node.end - 1]!]);
    const firstRight = values[order[this.#cut]!]!;
    return {
      column,
      missingLeft: sawMissing ? this.#missingLeft : 2 * this.#leftWeight >= this.#node.weight,
      threshold: Number.isNaN(firstRight)
        ? Infinity
        : between(values[order[this.#cut - 1]!]!, firstRight, this.#threshold),
      leftLabels: undefined,
    };
  }

  /** Tries each cut in a range. Rows from `rightEnd` on, whose values are missing, are on the left throughout. */
  #scan(values: Float64Array, order: Int32Array, firstCut: number, lastCut: number, rightEnd: number): void {
    const { start, end, weights, deviations, weight: nodeWeight } = this.#node;
    const from = Math.max(firstCut, start + this.#minLeafRows - (end - rightEnd));
    const to = Math.min(lastCut, rightEnd - this.#minLeafRows);
    let best = this.#gain;
    let bestCut = 0;
    let bestWeight = 0;
    let weight = 0;
    let deviation = 0;
    for (let i = rightEnd; i < end; i++) {
      weight += weights[order[i]!]!;
      deviation += deviations[order[i]!]!;
    }
    for (let cut = start + 1; cut <= to; cut++) {
      const row = order[cut - 1]!;
      weight += weights[row]!;
      deviation += deviations[row]!;
      // Deviations sum to zero over the node, so the squared error removed is in proportion to this.
      const gain = (deviation * deviation) / (weight * (nodeWeight - weight));
      if (gain > best && cut >= from && values[row] !== values[order[cut]!]) {
        best = gain;
        bestCut = cut;
        bestWeight = weight;
      }
    }
    if (bestCut === 0) return;
    this.#gain = best;
    this.#cut = bestCut;
    this.#leftWeight = bestWeight;
    this.#missingLeft = rightEnd < end;
  }
}

/** A threshold that `low` passes and `high` does not: `wanted`, or the midpoint when that is NaN. */
export function between(low: number, high: number, wanted = NaN): number {
  const threshold = shortened(Number.isNaN(wanted) ? low / 2 + high / 2 : wanted, (high - low) / 4);
  return threshold >= low && threshold < high ? threshold : low;
}
