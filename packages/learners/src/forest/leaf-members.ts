import type { Numbers, Unpacker } from "../binary.ts";
import type { Random } from "../random.ts";
import { ascendingRows } from "../tree/sorted-rows.ts";
import { RankSet } from "./rank-set.ts";

/**
 * A leaf with this many rows or more keeps this many, of equal weight, evenly spaced through its distribution. Each
 * leaf shifts the spacing at random, so the trees together still cover the tails.
 */
const FULL_LEAF = 32;

/** Records the training rows of each leaf as the trees grow. */
export class LeafMembersBuilder {
  readonly #rankOfRow: Int32Array;
  readonly #values: Float64Array;
  readonly #weights: Float64Array;
  readonly #sizes: number[] = [];
  readonly #members: number[] = [];

  constructor(values: Float64Array, weights: Float64Array) {
    const order = ascendingRows(values);
    this.#rankOfRow = new Int32Array(order.length);
    this.#values = new Float64Array(order.length);
    this.#weights = new Float64Array(order.length);
    for (const [rank, row] of order.entries()) {
      this.#rankOfRow[row] = rank;
      this.#values[rank] = values[row]!;
      // Single precision halves the saved size; the floor keeps a faint row from rounding to nothing.
      this.#weights[rank] = Math.fround(Math.max(weights[row]!, 1e-30));
    }
  }

  addLeaf(rows: Int32Array, start: number, end: number, random: Random): void {
    this.#sizes.push(Math.min(end - start, FULL_LEAF));
    if (end - start < FULL_LEAF) {
      for (let i = start; i < end; i++) this.#members.push(this.#rankOfRow[rows[i]!]!);
      return;
    }
    const ranks = rows.subarray(start, end).map((row) => this.#rankOfRow[row]!);
    ranks.sort();
    const step = ranks.reduce((sum, rank) => sum + this.#weights[rank]!, 0) / FULL_LEAF;
    const shift = random();
    let index = 0;
    let reached = this.#weights[ranks[0]!]!;
    for (let kept = 0; kept < FULL_LEAF; kept++) {
      while (reached < (kept + shift) * step && index < ranks.length - 1) reached += this.#weights[ranks[++index]!]!;
      this.#members.push(ranks[index]!);
    }
  }

  build(): LeafMembers {
    return new LeafMembers(this.#values, this.#weights, new Int32Array(this.#sizes), new Int32Array(this.#members));
  }
}

function emptyGathering(ranks: number) {
  return { masses: new Float64Array(ranks), present: new RankSet(ranks), ordered: new Int32Array(ranks) };
}

/** The distribution being gathered. All forests share it, which keeps it in the processor's cache. */
let gathered = emptyGathering(0);

/** The training rows in each leaf, and the distribution that a choice of leaves makes of them (Meinshausen 2006). */
export class LeafMembers {
  /** Ascending. A member is an index into these and into `#weights`. */
  readonly #values: Float64Array;
  readonly #weights: Float32Array;
  /** They are unless there has been drift, and then they need not be fetched. */
  readonly #areWeightsEqual: boolean;
  readonly #members: Uint16Array | Int32Array;
  /** Where each leaf's members start, and where the last one's end. */
  readonly #starts: Int32Array;
  #gatheredLeaves = 0;

  constructor(values: Float64Array, weights: Float64Array, sizes: Int32Array, members: Int32Array) {
    this.#values = values;
    this.#weights = new Float32Array(weights);
    this.#areWeightsEqual = this.#weights.every((weight) => weight === this.#weights[0]);
    this.#members = values.length <= 2 ** 16 ? new Uint16Array(members) : members;
    this.#starts = new Int32Array(sizes.length + 1);
    for (let leaf = 0; leaf < sizes.length; leaf++) this.#starts[leaf + 1] = this.#starts[leaf]! + sizes[leaf]!;
    if (values.length > gathered.masses.length) gathered = emptyGathering(values.length);
  }

  static read(saved: Unpacker, leafCount: number): LeafMembers {
    const values = saved.finiteFloats();
    const weights = saved.floats(values.length);
    const sizes = saved.integers(leafCount);
    const members = saved.integers(total(sizes));
    const isSound =
      values.every((value, rank) => value >= (values[rank - 1] ?? value)) &&
      weights.every((weight) => weight > 0 && weight <= 1) &&
      areWithin(sizes, 1, FULL_LEAF) &&
      areWithin(members, 0, values.length - 1);
    saved.check(isSound, "a leaf is malformed");
    return new LeafMembers(values, weights, sizes, members);
  }

  lists(): Numbers[] {
    const sizes = this.#starts.subarray(1).map((end, leaf) => end - this.#starts[leaf]!);
    return [this.#values, this.#weights, sizes, this.#members];
  }

  first(leafCount: number): LeafMembers {
    const sizes = this.#starts.subarray(1, leafCount + 1).map((end, leaf) => end - this.#starts[leaf]!);
    const members = new Int32Array(this.#members.subarray(0, this.#starts[leafCount]));
    return new LeafMembers(this.#values, new Float64Array(this.#weights), sizes, members);
  }

  /** Adds a mass of 1, shared among the leaf's members by weight. */
  gather(leaf: number): void {
    const { masses, present } = gathered;
    const members = this.#members;
    const weights = this.#weights;
    const start = this.#starts[leaf]!;
    const end = this.#starts[leaf + 1]!;
    const isEven = this.#areWeightsEqual || end - start === FULL_LEAF;
    const evenMass = 1 / (end - start);
    let leafWeight = 0;
    if (!isEven) for (let i = start; i < end; i++) leafWeight += weights[members[i]!]!;
    for (let i = start; i < end; i++) {
      const rank = members[i]!;
      masses[rank]! += isEven ? evenMass : weights[rank]! / leafWeight;
      present.add(rank);
    }
    this.#gatheredLeaves++;
  }

  gatherAll(leaves: Int32Array): void {
    // A first pass without branches has the processor fetch all the leaves from memory at once.
    for (let at = 0; at < leaves.length; at++) gathered.present.add(this.#members[this.#starts[leaves[at]!]!]!);
    for (let at = 0; at < leaves.length; at++) this.gather(leaves[at]!);
  }

  /**
   * Writes the quantiles of what was gathered (NaN if nothing was), and empties it. Each value stands at the middle
   * of its mass, with straight lines between.
   */
  takeQuantiles(levels: readonly number[], out: Float64Array): void {
    const { masses, present, ordered } = gathered;
    const values = this.#values;
    const count = present.drain(ordered);
    const leaves = this.#gatheredLeaves;
    let level = 0;
    let wanted = levels[0]! * leaves;
    let massBelow = 0;
    let lastPosition = 0;
    let lastRank = ordered[0]!;
    for (let i = 0; i < count; i++) {
      const rank = ordered[i]!;
      const mass = masses[rank]!;
      const position = massBelow + mass / 2;
      while (wanted < position) {
        const share = (wanted - lastPosition) / (position - lastPosition);
        out[level++] = values[lastRank]! + share * (values[rank]! - values[lastRank]!);
        wanted = level < levels.length ? levels[level]! * leaves : Number.POSITIVE_INFINITY;
      }
      massBelow += mass;
      masses[rank] = 0;
      lastPosition = position;
      lastRank = rank;
    }
    for (; level < levels.length; level++) out[level] = count > 0 ? values[lastRank]! : NaN;
    this.#gatheredLeaves = 0;
  }
}

// Plain loops: with `reduce` and `every`, these checks took half the time of loading a forest.
function total(counts: Int32Array): number {
  let sum = 0;
  for (let at = 0; at < counts.length; at++) sum += counts[at]!;
  return sum;
}

function areWithin(integers: Int32Array, low: number, high: number): boolean {
  for (let at = 0; at < integers.length; at++) if (integers[at]! < low || integers[at]! > high) return false;
  return true;
}
