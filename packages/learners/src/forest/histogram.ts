import { type RankedColumn, RankSet } from "./ranks.ts";

/** The rows of one tree. A node owns a range of `rows`, and the same range of the two arrays beside it. */
export interface Sample {
  rows: Int32Array;
  weights: Float64Array;
  /** weight × (target − the node's mean) */
  deviations: Float64Array;
}

const STRIDE = 3;

/**
 * One node's rows, totalled by their value in one column. Each distinct value has its own bin, so a split is exact at
 * any depth, and only occupied bins are visited, so the cost follows the node's size.
 */
export class Histogram {
  /** The ranks of the occupied bins, ascending until `orderByMean` is called. */
  readonly ranks: Int32Array;
  binCount = 0;
  readonly #totals: Float64Array;
  readonly #occupied: RankSet;

  constructor(rowCount: number) {
    this.ranks = new Int32Array(rowCount + 1);
    this.#totals = new Float64Array((rowCount + 1) * STRIDE);
    this.#occupied = new RankSet(rowCount);
  }

  fill({ ranks, distinct }: RankedColumn, { rows, weights, deviations }: Sample, start: number, end: number): void {
    const totals = this.#totals;
    const occupied = this.#occupied;
    for (let bin = 0; bin < this.binCount; bin++) {
      const at = this.ranks[bin]! * STRIDE;
      totals[at] = totals[at + 1] = totals[at + 2] = 0;
    }
    for (let i = start; i < end; i++) {
      const rank = ranks[rows[i]!]!;
      const at = rank * STRIDE;
      totals[at]! += weights[i]!;
      totals[at + 1]! += deviations[i]!;
      totals[at + 2]! += 1;
      occupied.add(rank);
    }
    this.binCount = occupied.drain(this.ranks, distinct.length);
  }

  weight(rank: number): number {
    return this.#totals[rank * STRIDE]!;
  }

  deviation(rank: number): number {
    return this.#totals[rank * STRIDE + 1]!;
  }

  rowCount(rank: number): number {
    return this.#totals[rank * STRIDE + 2]!;
  }

  /** The best split of labels into two sets is a cut of this order (Fisher 1958). */
  orderByMean(): void {
    const { ranks } = this;
    // Insertion sort: nearly every node holds a few labels, and the built-in sort costs more to start.
    for (let bin = 1; bin < this.binCount; bin++) {
      const rank = ranks[bin]!;
      const mean = this.deviation(rank) / this.weight(rank);
      let to = bin;
      for (; to > 0 && this.deviation(ranks[to - 1]!) > mean * this.weight(ranks[to - 1]!); to--) {
        ranks[to] = ranks[to - 1]!;
      }
      ranks[to] = rank;
    }
  }
}
