import {
  baggedM5pLearner,
  forestLearner,
  knnLearner,
  type Learner,
  learnerNamed,
  m5pLearner,
  mlpLearner,
  repTreeLearner,
} from "@runcast/learners";

export const DEFAULT_SETTING = "default";
export const SMALL_FOREST = "30 trees, 3 per leaf";

/** A learner as plain data, which can be sent to another thread. */
export interface LearnerChoice {
  learner: string;
  setting?: string;
}

/** What the grid tries beside each learner's defaults. */
const OTHER_SETTINGS: Record<string, Record<string, Learner>> = {
  m5p: { "20 per leaf": m5pLearner({ minLeafRows: 20 }), "60 per leaf": m5pLearner({ minLeafRows: 60 }) },
  knn: { "k = 1": knnLearner({ neighbours: 1 }), "k = 15": knnLearner({ neighbours: 15 }) },
  mlp: {
    "4 units, rate 0.1": mlpLearner({ hiddenUnits: 4, learningRate: 0.1 }),
    "8 units, rate 0.03": mlpLearner({ hiddenUnits: 8, learningRate: 0.03 }),
  },
  forest: { [SMALL_FOREST]: forestLearner({ trees: 30, minLeafRows: 3 }) },
  "rep-tree": { "10 per leaf": repTreeLearner({ minLeafRows: 10 }) },
  "bagged-m5p": { "20 per leaf": baggedM5pLearner({ minLeafRows: 20 }) },
};

export function settingsOf(learner: string): string[] {
  return [DEFAULT_SETTING, ...Object.keys(OTHER_SETTINGS[learner] ?? {})];
}

export function learnerOf({ learner, setting = DEFAULT_SETTING }: LearnerChoice): Learner {
  return OTHER_SETTINGS[learner]?.[setting] ?? learnerNamed(learner);
}
