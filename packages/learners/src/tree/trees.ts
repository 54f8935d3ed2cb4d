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
const columnOf = (test: number) => (test >> FLAG_BITS) - 1;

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

function isSoundNode(test: number, value: number, labelSets: Float64Array): boolean {
  if (test === LEAF) return Number.isFinite(value);
  return columnOf(test) >= 0 && (!(test & BY_LABEL) || value + labelSets[value]! < labelSets.length);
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
  /** For `descendAll`: the trees not yet at a leaf. */
  readonly #descending: Int32Array;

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
    this.#descending = new Int32Array(this.roots.length);
  }

  static read(saved: Unpacker): Trees {
    const tests = saved.integers();
    const values = saved.floats(tests.length);
    const labelSets = saved.floats();
    const trees = new Trees(tests, values, labelSets);
    const splitCount = tests.length - trees.leafCount;
    saved.check(tests.length > 0 && trees.leafCount === splitCount + trees.roots.length, "a tree is incomplete");
    for (let node = 0; node < tests.length; node++) {
      saved.check(isSoundNode(tests[node]!, values[node]!, labelSets), "a node is malformed");
    }
    return trees;
  }

  lists(): Numbers[] {
    const nodeCount = this.#floats.length / FLOATS_PER_NODE;
    const tests = new Int32Array(nodeCount).map((_, node) => this.#integers[testAt(node)]!);
    const values = new Float64Array(nodeCount).map((_, node) => this.#floats[valueAt(node)]!);
    return [tests, values, this.#labelSets];
  }

  first(count: number): Trees {
    const [tests, values] = this.lists() as [Int32Array, Float64Array];
    return new Trees(tests.subarray(0, this.roots[count]), values, this.#labelSets);
  }

  /** The leaf node reached by the row that starts at `rows[offset]`. */
  descend(root: number, rows: Float64Array, offset: number): number {
    const integers = this.#integers;
    let node = root;
    for (let test = integers[testAt(node)]!; test !== LEAF; test = integers[testAt(node)]!) {
      node = this.#goesLeft(node, test, rows[offset + columnOf(test)]!) ? node + 1 : integers[linkAt(node)]!;
    }
    return node;
  }

  /**
   * Writes to `nodes` the leaf node that the row reaches in each tree. The trees take one step each in turn, so that
   * the processor waits for all their nodes at once: a forest is larger than its cache.
   */
  descendAll(row: Float64Array, nodes: Int32Array): void {
    const integers = this.#integers;
    const descending = this.#descending;
    for (let tree = 0; tree < descending.length; tree++) {
      nodes[tree] = this.roots[tree]!;
      descending[tree] = tree;
    }
    for (let count = descending.length, kept = 0; count > 0; count = kept, kept = 0) {
      for (let at = 0; at < count; at++) {
        const tree = descending[at]!;
        const node = nodes[tree]!;
        const test = integers[testAt(node)]!;
        if (test === LEAF) continue;
        // Arithmetic, since a branch that goes either way is mispredicted half the time.
        const right = integers[linkAt(node)]!;
        nodes[tree] = right + this.#goesLeft(node, test, row[columnOf(test)]!) * (node + 1 - right);
        descending[kept++] = tree;
      }
    }
  }

  leafValue(leafNode: number): number {
    return this.#floats[valueAt(leafNode)]!;
  }

  /** Leaves are numbered from 0 in the order they were added. */
  leafNumber(leafNode: number): number {
    return this.#integers[linkAt(leafNode)]!;
  }

  /** 1 or 0. */
  #goesLeft(node: number, test: number, value: number): number {
    if (Number.isNaN(value)) return test & MISSING_LEFT;
    const bound = this.#floats[valueAt(node)]!;
    return test & BY_LABEL ? +this.#setIncludes(bound | 0, value) : +(value <= bound);
  }

  #setIncludes(set: number, label: number): boolean {
    return includes(this.#labelSets, set + 1, set + 1 + (this.#labelSets[set]! | 0), label);
  }
}
