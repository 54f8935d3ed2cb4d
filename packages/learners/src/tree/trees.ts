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
  return (
    Number.isInteger(test) &&
    columnOf(test) >= 0 &&
    (!(test & BY_LABEL) || value + labelSets[value]! < labelSets.length)
  );
}

// Descending is mostly waiting for memory, so a node is cut down to two 32-bit words, its head and its operand:
//   a leaf               LEAF; the leaf's number
//   most splits          the test, under the size of the left subtree; the threshold, or a bit for each left label
//   a split too large    UNPACKED; the right child
const UNPACKED = -1;
const TEST_BITS = 12;
const TEST_MASK = 2 ** TEST_BITS - 1;
const MAX_PACKED_SUBTREE = 2 ** (31 - TEST_BITS) - 1;
const isBitIndex = (label: number) => (label & 31) === label;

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
    return new Trees(new Int32Array(this.#tests), new Float64Array(this.#values), new Float64Array(this.#labelSets));
  }
}

/** Binary trees in flat arrays, indexed by node. In preorder, a node's left child is the next node. */
export class Trees {
  readonly roots: number[] = [];
  readonly leafCount: number = 0;
  readonly #tests: Numbers;
  /** A node's value is its prediction, its threshold, or where in `#labelSets` its set starts. */
  readonly #values: Numbers;
  /** Each set is its size, then its labels. */
  readonly #labelSets: Float64Array;
  /** Two words per node, and the same memory as floats. */
  readonly #words: Int32Array;
  readonly #floats: Float32Array;
  /** For `descendAll`: the trees not yet at a leaf. */
  readonly #descending: Int32Array;

  constructor(tests: Numbers, values: Numbers, labelSets: Float64Array) {
    this.#tests = tests;
    this.#values = values;
    this.#labelSets = labelSets;
    this.#words = new Int32Array(2 * tests.length);
    this.#floats = new Float32Array(this.#words.buffer);
    const awaitingRight: number[] = [];
    for (let node = 0; node < tests.length; node++) {
      if (node === 0 || tests[node - 1] === LEAF) {
        const parent = awaitingRight.pop();
        if (parent === undefined) this.roots.push(node);
        else this.#packSplit(parent, node);
      }
      if (tests[node] === LEAF) this.#words[2 * node + 1] = this.leafCount++;
      else awaitingRight.push(node);
    }
    this.#descending = new Int32Array(this.roots.length);
  }

  static read(saved: Unpacker): Trees {
    const tests = saved.list();
    const values = saved.list(tests.length);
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
    return [this.#tests, this.#values, this.#labelSets];
  }

  first(count: number): Trees {
    const end = this.roots[count];
    return new Trees(this.#tests.slice(0, end), this.#values.slice(0, end), this.#labelSets);
  }

  /** The leaf node reached by the row that starts at `rows[offset]`. */
  descend(root: number, rows: Float64Array, offset: number): number {
    let node = root;
    while (this.#words[2 * node] !== LEAF) node = this.#child(node, rows, offset);
    return node;
  }

  /**
   * Writes to `nodes` the leaf node that the row reaches in each tree. The trees take one step each in turn, so that
   * the processor waits for all their nodes at once.
   */
  descendAll(row: Float64Array, nodes: Int32Array): void {
    const words = this.#words;
    const descending = this.#descending;
    for (let tree = 0; tree < descending.length; tree++) {
      nodes[tree] = this.roots[tree]!;
      descending[tree] = tree;
    }
    for (let count = descending.length, kept = 0; count > 0; count = kept, kept = 0) {
      for (let at = 0; at < count; at++) {
        const tree = descending[at]!;
        descending[kept] = tree;
        kept += +(words[2 * nodes[tree]!] !== LEAF);
      }
      for (let at = 0; at < kept; at++) {
        const tree = descending[at]!;
        nodes[tree] = this.#child(nodes[tree]!, row, 0);
      }
    }
  }

  leafValue(leafNode: number): number {
    return this.#values[leafNode]!;
  }

  /** Leaves are numbered from 0 in the order they were added. */
  leafNumber(leafNode: number): number {
    return this.#words[2 * leafNode + 1]!;
  }

  #child(node: number, rows: Float64Array, offset: number): number {
    const head = this.#words[2 * node]!;
    if (head === UNPACKED) return this.#unpackedChild(node, rows, offset);
    const value = rows[offset + columnOf(head & TEST_MASK)]!;
    let left: number;
    if (Number.isNaN(value)) left = head & MISSING_LEFT;
    else if (head & BY_LABEL) left = +isBitIndex(value) & (this.#words[2 * node + 1]! >> value);
    else left = +(value <= this.#floats[2 * node + 1]!);
    // Arithmetic, since a branch that goes either way is mispredicted half the time.
    return node + 1 + ((left - 1) & (head >> TEST_BITS));
  }

  #unpackedChild(node: number, rows: Float64Array, offset: number): number {
    const test = this.#tests[node]!;
    const bound = this.#values[node]!;
    const value = rows[offset + columnOf(test)]!;
    let left: boolean;
    if (Number.isNaN(value)) left = (test & MISSING_LEFT) !== 0;
    else if (test & BY_LABEL) left = includes(this.#labelSets, bound + 1, bound + 1 + this.#labelSets[bound]!, value);
    else left = value <= bound;
    return left ? node + 1 : this.#words[2 * node + 1]!;
  }

  #packSplit(node: number, right: number): void {
    const test = this.#tests[node]!;
    const value = this.#values[node]!;
    const leftNodes = right - node - 1;
    let fits = test <= TEST_MASK && leftNodes <= MAX_PACKED_SUBTREE;
    if (test & BY_LABEL) {
      for (const label of this.#labelSets.subarray(value + 1, value + 1 + this.#labelSets[value]!)) {
        fits &&= isBitIndex(label);
        this.#words[2 * node + 1]! |= 1 << label;
      }
    } else {
      fits &&= Math.fround(value) === value;
      this.#floats[2 * node + 1] = value;
    }
    this.#words[2 * node] = fits ? (leftNodes << TEST_BITS) | test : UNPACKED;
    if (!fits) this.#words[2 * node + 1] = right;
  }
}
