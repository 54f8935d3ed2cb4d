import type { Numbers, Unpacker } from "../binary.ts";
import { lowerBound } from "./ranks.ts";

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
  const index = lowerBound(sorted, start, end, value);
  return index < end && sorted[index] === value;
}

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
  readonly #tests: Int32Array;
  /** A leaf's value, a split's threshold, or where in `#labelSets` its set starts. */
  readonly #values: Float64Array;
  /** Each set is its size, then its labels. */
  readonly #labelSets: Float64Array;
  /** A split's right child, or a leaf's number. It follows from the order, so it is never saved. */
  readonly #links: Int32Array;

  constructor(tests: Int32Array, values: Float64Array, labelSets: Float64Array) {
    this.#tests = tests;
    this.#values = values;
    this.#labelSets = labelSets;
    this.#links = new Int32Array(tests.length);
    const awaitingRight: number[] = [];
    for (let node = 0; node < tests.length; node++) {
      if (node === 0 || tests[node - 1] === LEAF) {
        const parent = awaitingRight.pop();
        if (parent === undefined) this.roots.push(node);
        else this.#links[parent] = node;
      }
      if (tests[node] === LEAF) this.#links[node] = this.leafCount++;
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
    return [this.#tests, this.#values, this.#labelSets];
  }

  /** The leaf node reached by the row that starts at `rows[offset]`. */
  descend(root: number, rows: Float64Array, offset: number): number {
    const tests = this.#tests;
    const values = this.#values;
    const links = this.#links;
    let node = root;
    for (let test = tests[node]!; test !== LEAF; test = tests[node]!) {
      const value = rows[offset + (test >> FLAG_BITS) - 1]!;
      let left: boolean;
      if (Number.isNaN(value)) left = (test & MISSING_LEFT) !== 0;
      else if (test & BY_LABEL) left = this.#setIncludes(values[node]! | 0, value);
      else left = value <= values[node]!;
      node = left ? node + 1 : links[node]!;
    }
    return node;
  }

  valueAt(leafNode: number): number {
    return this.#values[leafNode]!;
  }

  /** Leaves are numbered from 0 in the order they were added. */
  leafNumber(leafNode: number): number {
    return this.#links[leafNode]!;
  }

  #setIncludes(set: number, label: number): boolean {
    return includes(this.#labelSets, set + 1, set + 1 + (this.#labelSets[set]! | 0), label);
  }
}
