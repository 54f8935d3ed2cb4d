import { RandomForestRegression } from "ml-random-forest";
import type { Learner } from "../learner.ts";
import { drawByWeight, type Random } from "../random.ts";
import { checkCount } from "../training-data.ts";
import { type Examples, type NumericModel, numericLearner, pickExamples } from "./numeric-learner.ts";

export interface MlRandomForestSettings {
  /** 100 by default. */
  trees?: number;
}

/** The library's "gain" is the error a split leaves, so its default threshold of 0 refuses a perfect split. */
const TREE_OPTIONS = { minNumSamples: 1, gainThreshold: -1 };

/** What loading needs. The library's own JSON repeats every option on every node. */
const SAVED_KEYS = [
  "name",
  "selectionMethod",
  "baseModel",
  "nEstimators",
  "indexes",
  "estimators",
  "options",
  "root",
  "splitColumn",
  "splitValue",
  "left",
  "right",
  "distribution",
];

/** The ml-random-forest package. Its training time grows with the square of the rows. */
export function mlRandomForestLearner({ trees = 100 }: MlRandomForestSettings = {}): Learner {
  checkCount("trees", trees);
  return numericLearner({
    format: { name: "ml-random-forest", version: 1 },
    labels: "ordered",
    fit(examples, random) {
      const seed = Math.floor(random() * 2 ** 31);
      const forest = new RandomForestRegression({ nEstimators: trees, seed, noOOB: true, treeOptions: TREE_OPTIONS });
      const { rows, targets } = unweighted(examples, random);
      forest.train(
        rows.map((row) => [...row]),
        [...targets],
      );
      return libraryModel(forest);
    },
    read: (saved) => libraryModel(RandomForestRegression.load(JSON.parse(Buffer.from(saved.bytes()).toString()))),
  });
}

/** The library takes no weights, so unequal ones become a weighted resample. */
function unweighted(examples: Examples, random: Random): Examples {
  const { rows, weights } = examples;
  if (weights.every((weight) => weight === weights[0])) return examples;
  return pickExamples(
    examples,
    rows.map(() => drawByWeight(weights, random)),
  );
}

function libraryModel(forest: RandomForestRegression): NumericModel {
  return {
    predict: (features) => forest.predict([[...features]])[0]!,
    lists: () => [Buffer.from(JSON.stringify(forest, SAVED_KEYS))],
  };
}
