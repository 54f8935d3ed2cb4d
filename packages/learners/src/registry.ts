import { forestLearner } from "./forest/forest.ts";
import type { Learner } from "./learner.ts";
import { knnLearner } from "./numeric/knn.ts";
import { linearLearner } from "./numeric/linear.ts";
import { baggedM5pLearner, m5pLearner } from "./numeric/m5p.ts";
import { mlRandomForestLearner } from "./numeric/ml-random-forest.ts";
import { mlpLearner } from "./numeric/mlp.ts";
import { repTreeLearner } from "./tree/rep-tree.ts";

const LEARNERS = [
  forestLearner(),
  mlRandomForestLearner(),
  linearLearner(),
  mlpLearner(),
  m5pLearner(),
  repTreeLearner(),
  baggedM5pLearner(),
  knnLearner(),
];

export const LEARNER_NAMES: readonly string[] = LEARNERS.map(({ name }) => name);

/** The learner with its default settings. */
export function learnerNamed(name: string): Learner {
  const learner = LEARNERS.find((candidate) => candidate.name === name);
  if (!learner) throw new RangeError(`Unknown learner "${name}". Choose from: ${LEARNER_NAMES.join(", ")}`);
  return learner;
}
