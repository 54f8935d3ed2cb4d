import { pack, Unpacker } from "../binary.ts";
import type { Learner, Regressor, Table } from "../learner.ts";
import { permutation, type Random, seededRandom } from "../random.ts";
import { checkCount, checkedWeights, weightedRows } from "../training-data.ts";
import { Node } from "./node.ts";
import { SortedRows } from "./sorted-rows.ts";
import { Splitter } from "./splitter.ts";
import { goesLeft, type Split, Trees, TreesBuilder } from "./trees.ts";

export interface RepTreeSettings {
  /** 2 by default. */
  minLeafRows?: number;
  /** One of this many parts of the rows is held out to prune with; 3 by default. */
  folds?: number;
  /** Unlimited by default. */
  maxDepth?: number;
}

const FORMAT = { name: "rep-tree", version: 1 };
/** Weka splits no node with less than this share of the root's variance. */
const LEAST_VARIANCE_SHARE = 1e-3;

interface GrownNode {
  depth: number;
  /** Of the rows that it was grown on. */
  mean: number;
  weight: number;
  /** Weighted sums over the held-out rows that reach it, of 1, target − mean, and the square of that. */
  heldOut: { weight: number; error: number; squaredError: number };
  split: Split | undefined;
  children: GrownNode[];
}

/** A regression tree with reduced-error pruning, as in Weka's REPTree. */
export function repTreeLearner({ minLeafRows = 2, folds = 3, maxDepth = Infinity }: RepTreeSettings = {}): Learner {
  checkCount("minLeafRows", minLeafRows);
  checkCount("folds", folds, 2);
  if (maxDepth !== Infinity) checkCount("maxDepth", maxDepth, 0);
  return {
    name: FORMAT.name,
    fit(table, targets, options) {
      const weights = checkedWeights(table, targets, options.weights);
      const random = seededRandom(options.seed);
      const rows = weightedRows(weights);
      const heldOutRows = permutation(rows.length, random)
        .slice(0, Math.floor(rows.length / folds))
        .map((index) => rows[index]!);
      const growingWeights = weights.slice();
      for (const row of heldOutRows) growingWeights[row] = 0;
      const nodes = grow(table, new Node(targets, growingWeights), { minLeafRows, maxDepth }, random);
      for (const row of heldOutRows) holdOut(nodes[0]!, table, row, targets[row]!, weights[row]!);
      prune(nodes);
      return regressor(flatten(nodes[0]!));
    },
    load: (bytes) => regressor(Trees.read(new Unpacker(FORMAT, bytes))),
  };
}

function regressor(trees: Trees): Regressor {
  return { predict: (row) => trees.leafValue(trees.descend(0, row, 0)), save: () => pack(FORMAT, trees.lists()) };
}

/** Returns the nodes in preorder. Nothing here recurses: a tree can be as deep as it has rows. */
function grow(
  table: Table,
  node: Node,
  limits: { minLeafRows: number; maxDepth: number },
  random: Random,
): GrownNode[] {
  const { minLeafRows, maxDepth } = limits;
  const sorted = new SortedRows(table.columns, table.rowCount);
  const splitter = new Splitter(sorted, node, table.kinds, {
    minLeafRows,
    featureFraction: 1,
    randomThresholds: false,
  });
  const nodes: GrownNode[] = [];
  const pending: { start: number; end: number; parent?: GrownNode }[] = [
    { start: 0, end: sorted.select(node.weights) },
  ];
  let leastVariance = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { start, end, parent } = next;
    node.moveTo(sorted.rows, start, end);
    if (!parent) leastVariance = node.variance * LEAST_VARIANCE_SHARE;
    const depth = parent ? parent.depth + 1 : 0;
    const split = depth < maxDepth && node.variance >= leastVariance ? splitter.find(random) : undefined;
    const heldOut = { weight: 0, error: 0, squaredError: 0 };
    const grown = { depth, mean: node.mean, weight: node.weight, heldOut, split, children: [] };
    nodes.push(grown);
    parent?.children.push(grown);
    if (!split) continue;
    const middle = sorted.partition(split, start, end, 2 * minLeafRows);
    pending.push({ start: middle, end, parent: grown }, { start, end: middle, parent: grown });
  }
  return nodes;
}

function holdOut(root: GrownNode, { columns }: Table, row: number, target: number, weight: number): void {
  for (let node: GrownNode | undefined = root; node; ) {
    const { heldOut, mean, split, children }: GrownNode = node;
    heldOut.weight += weight;
    heldOut.error += weight * (target - mean);
    heldOut.squaredError += weight * (target - mean) ** 2;
    node = split && children[goesLeft(split, columns[split.column]![row]!) ? 0 : 1];
  }
}

/** From the leaves up, keeps a split only if it lowers the held-out error, which the node then takes as its own. */
function prune(preorder: GrownNode[]): void {
  for (const node of preorder.toReversed()) {
    if (!node.split) continue;
    const errorBelow = node.children.reduce((sum, child) => sum + child.heldOut.squaredError, 0);
    if (errorBelow < node.heldOut.squaredError) node.heldOut.squaredError = errorBelow;
    else node.split = undefined;
  }
}

/** Each leaf's mean now takes in the held-out rows too. */
function flatten(root: GrownNode): Trees {
  const builder = new TreesBuilder();
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.split) {
      builder.addSplit(node.split);
      pending.push(...node.children.toReversed());
    } else {
      builder.addLeaf(node.mean + node.heldOut.error / (node.weight + node.heldOut.weight));
    }
  }
  return builder.build();
}
