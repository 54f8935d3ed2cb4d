import type { Learner } from "../learner.ts";
import type { Random } from "../random.ts";
import { checkCount } from "../training-data.ts";
import { Trees, TreesBuilder } from "../tree/trees.ts";
import { type Line, lineAt } from "./least-squares.ts";
import { growModelTree, type ModelTree } from "./m5-tree.ts";
import {
  type Examples,
  joinRows,
  type NumericModel,
  numericLearner,
  pickExamples,
  readRows,
} from "./numeric-learner.ts";

export interface M5pSettings {
  /** Weka's "minimum number of instances per leaf": a node with fewer rows is not split. 4 by default. */
  minLeafRows?: number;
}

export interface BaggedM5pSettings extends M5pSettings {
  /** 10 by default, each grown on a bootstrap sample the size of the table. */
  trees?: number;
}

/** Quinlan's smoothing: a node's model counts as this many rows against its child's. */
const SMOOTHING_ROWS = 15;

/** A model tree, as in Weka's M5P. */
export function m5pLearner({ minLeafRows = 4 }: M5pSettings = {}): Learner {
  return modelTreeLearner("m5p", minLeafRows, (examples) => [examples]);
}

export function baggedM5pLearner({ minLeafRows = 4, trees = 10 }: BaggedM5pSettings = {}): Learner {
  checkCount("trees", trees);
  return modelTreeLearner("bagged-m5p", minLeafRows, (examples, random) => {
    const drawRow = () => Math.floor(random() * examples.rows.length);
    return Array.from({ length: trees }, () => pickExamples(examples, examples.rows.map(drawRow)));
  });
}

function modelTreeLearner(
  name: string,
  minLeafRows: number,
  samples: (examples: Examples, random: Random) => Examples[],
): Learner {
  checkCount("minLeafRows", minLeafRows);
  return numericLearner({
    format: { name, version: 1 },
    labels: "ordered",
    fit: (examples, random) => smoothed(samples(examples, random).map((sample) => growModelTree(sample, minLeafRows))),
    read(saved, width) {
      const trees = Trees.read(saved);
      return meanOfTrees(trees, readRows(saved, width + 1, trees.leafCount));
    },
  });
}

/** A blend of linear models is a linear model, so each leaf gets the blend of all those above it. */
function smoothed(roots: ModelTree[]): NumericModel {
  const builder = new TreesBuilder();
  const leafLines: Line[] = [];
  function add({ line, branch }: ModelTree, blendAbove: Line, shareLeft: number): void {
    const blend = (share: number) => blendAbove.map((value, i) => value + share * line[i]!);
    if (!branch) {
      builder.addLeaf(0);
      leafLines.push(blend(shareLeft));
      return;
    }
    builder.addSplit(branch.split);
    for (const child of [branch.left, branch.right]) {
      const childShare = (shareLeft * child.rowCount) / (child.rowCount + SMOOTHING_ROWS);
      add(child, blend(shareLeft - childShare), childShare);
    }
  }
  for (const root of roots) add(root, new Float64Array(root.line.length), 1);
  return meanOfTrees(builder.build(), leafLines);
}

function meanOfTrees(trees: Trees, leafLines: Line[]): NumericModel {
  return {
    predict(features) {
      let sum = 0;
      for (const root of trees.roots)
        sum += lineAt(leafLines[trees.leafNumber(trees.descend(root, features, 0))]!, features);
      return sum / trees.roots.length;
    },
    lists: () => [...trees.lists(), joinRows(leafLines)],
  };
}
