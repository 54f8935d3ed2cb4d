import type { Numbers, Unpacker } from "../binary.ts";

export interface Split {
  column: number;
  missingLeft: boolean;
  /** A number goes left when it is at most this. */
  threshold: number;
  /** For a label column, in place of the threshold: the labels that go left, ascending. */
  leftLabels: Float64Array | undefined;
}

// A node's test is LEAF, or (column + 1) << FLAG_BITS with these flags.
const LEAF = 0;
const MISSING_LEFT = 1;
const BY_LABEL = 2;
const FLAG_BITS = 2;

export function goesLeft({ missingLeft, threshold, leftLabels }: Split, value: number): boolean {
  if (Number.isNaN(value)) return missingLeft;
  return leftLabels ? includes(leftLabels, 0, leftLabels.length, value) : value <= threshold;
}

function includes(sorted: Float64Array, start: number, end: number, value: number): boolean {
  let low = start;
  let high = end;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low < end && sorted[low] === value;
}

// A node is 16 bytes, so that a step down a tree touches one cache line: two integers, then a float.
const INTEGERS_PER_NODE = 4;
const FLOATS_PER_NODE = 2;
const testAt = (node: number) => node * INTEGERS_PER_NODE;
const linkAt = (node: number) => node * INTEGERS_PER_NODE + 1;
const valueAt = (node: number) => node * FLOATS_PER_NODE + 1;

/** Collects the nodes of one tree after another, each in preorder. */
export class TreesBuilder {
  readonly #tests: number[] = [];
  readonly #values: number[] = [];
  readonly #labelSets: number[] = [];

  addLeaf(value: number): void {
    this.#tests.push(LEAF);
    this.#values.push(value);
  }

  addSplit({ column, missingLeft, threshold, leftLabels }: Split): void {
    this.#tests.push(((column + 1) << FLAG_BITS) | (missingLeft ? MISSING_LEFT : 0) | (leftLabels ? BY_LABEL : 0));
    this.#values.push(leftLabels ? this.#labelSets.length : threshold);
    if (!leftLabels) return;
    this.#labelSets.push(leftLabels.length);
    for (let i = 0; i < leftLabels.length; i++) this.#labelSets.push(leftLabels[i]!);
  }

  build(): Trees {
    return new Trees(this.#tests, this.#values, new Float64Array(this.#labelSets));
  }
}

/** Binary trees in flat arrays, indexed by node. In preorder, a node's left child is the next node. */
export class Trees {
  readonly roots: number[] = [];
  readonly leafCount: number = 0;
  /** Each node's test, and its link: a split's right child or a leaf's number. Links follow from the order. */
  readonly #integers: Int32Array;
  /** The same memory. A node's value is its prediction, its threshold, or where in `#labelSets` its set starts. */
  readonly #floats: Float64Array;
  /** Each set is its size, then its labels. */
  readonly #labelSets: Float64Array;

  constructor(tests: Numbers, values: Numbers, labelSets: Float64Array) {
    this.#integers = new Int32Array(tests.length * INTEGERS_PER_NODE);
    this.#floats = new Float64Array(this.#integers.buffer);
    this.#labelSets = labelSets;
    const awaitingRight: number[] = [];
    for (let node = 0; node < tests.length; node++) {
      this.#integers[testAt(node)] = tests[node]!;
      this.#floats[valueAt(node)] = values[node]!;
      if (node === 0 || tests[node - 1] === LEAF) {
        const parent = awaitingRight.pop();
        if (parent === undefined) this.roots.push(node);
        else this.#integers[linkAt(parent)] = node;
      }
      if (tests[node] === LEAF) this.#integers[linkAt(node)] = this.leafCount++;
      else awaitingRight.push(node);
    }
  }

  static read(saved: Unpacker): Trees {
    const tests = saved.integers();
    const values = saved.floats(tests.length);
    const labelSets = saved.floats();
    const trees = new Trees(tests, values, labelSets);
    const splitCount = tests.length - trees.leafCount;
    saved.check(tests.length > 0 && trees.leafCount === splitCount + trees.roots.length, "a tree is incomplete");
    const isSound = (test: number, node: number) => {
      const value = values[node]!;
      if (test === LEAF) return Number.isFinite(value);
      return test >> FLAG_BITS > 0 && (!(test & BY_LABEL) || value + labelSets[value]! < labelSets.length);
    };
    saved.check(tests.every(isSound), "a node is malformed");
    return trees;
  }

  lists(): Numbers[] {
    const nodeCount = this.#floats.length / FLOATS_PER_NODE;
    const tests = new Int32Array(nodeCount).map((_, node) => this.#integers[testAt(node)]!);
    const values = new Float64Array(nodeCount).map((_, node) => this.#floats[valueAt(node)]!);
    return [tests, values, this.#labelSets];
  }

  /** The leaf node reached by the row that starts at `rows[offset]`. */
  descend(root: number, rows: Float64Array, offset: number): number {
    const integers = this.#integers;
    const floats = this.#floats;
    let node = root;
    for (let test = integers[testAt(node)]!; test !== LEAF; test = integers[testAt(node)]!) {
      const value = rows[offset + (test >> FLAG_BITS) - 1]!;
      let left: boolean;
      if (Number.isNaN(value)) left = (test & MISSING_LEFT) !== 0;
      else if (test & BY_LABEL) left = this.#setIncludes(floats[valueAt(node)]! | 0, value);
      else left = value <= floats[valueAt(node)]!;
      node = left ? node + 1 : integers[linkAt(node)]!;
    }
    return node;
  }

  leafValue(leafNode: number): number {
    return this.#floats[valueAt(leafNode)]!;
  }

  /** Leaves are numbered from 0 in the order they were added. */
  leafNumber(leafNode: number): number {
    return this.#integers[linkAt(leafNode)]!;
  }

  #setIncludes(set: number, label: number): boolean {
    return includes(this.#labelSets, set + 1, set + 1 + (this.#labelSets[set]! | 0), label);
  }
}
