import { mean, relativeAbsoluteError, sum } from "@runcast/model";
import type { TaskHistory } from "../history.ts";
import type { Split } from "../sampling.ts";
import type { Fold, Regression } from "./jobs.ts";
import type { RunJob } from "./pool.ts";

/** A ratio; null where it is undefined, as when all test runs took the same time. */
export type Rae = number | null;

/** A smaller difference in RAE is not worth a feature, a stage or a choice of learner. */
export const MATERIAL_RAE = 0.01;
/** From here up, an error is too close to that of always predicting the mean to be worth a model. */
const USELESS_RAE = 0.95;
const MIN_TEST_RUNS = 5;

/** One task type's runs, and how they are divided for testing. */
export interface Trial {
  history: TaskHistory;
  folds: Fold[];
}

export function trialsOf(histories: readonly TaskHistory[], splitsOf: (history: TaskHistory) => Split[]): Trial[] {
  return histories.map((history, type) => ({ history, folds: splitsOf(history).map((split) => ({ ...split, type })) }));
}

/** Why no prediction for this trial can have an RAE. */
export function whyUnscored(trial: Trial): string | undefined {
  const actual = testedSeconds(trial);
  if (actual.length < MIN_TEST_RUNS) {
    return `the holdout has ${actual.length} of its ${trial.history.runs.length} runs, and an error needs ${MIN_TEST_RUNS}. Without --holdout, every run is tested`;
  }
  return relativeAbsoluteError(actual, actual) === undefined ? "its test runs all took the same time" : undefined;
}

/** Each test run's share of the RAE, which is their sum. The test runs of all folds are pooled. */
export function errorsOf(trial: Trial, predictedByFold: readonly number[][]): number[] | null {
  const [actual, predicted] = [testedSeconds(trial), predictedByFold.flat()];
  if (whyUnscored(trial) || !predicted.every(Number.isFinite)) return null;
  const centre = mean(actual);
  const spread = sum(actual.map((seconds) => Math.abs(seconds - centre)));
  return actual.map((seconds, at) => Math.abs(seconds - predicted[at]!) / spread);
}

export function raeOf(trial: Trial, predictedByFold: readonly number[][]): Rae {
  const errors = errorsOf(trial, predictedByFold);
  return errors && sum(errors);
}

function testedSeconds({ history, folds }: Trial): number[] {
  return folds.flatMap(({ test }) => test.map((at) => history.runs[at]!.durationSeconds));
}

export async function regressionRae(run: RunJob, trial: Trial, model: Regression): Promise<Rae> {
  return raeOf(trial, await Promise.all(trial.folds.map((fold) => run("regression", fold, model))));
}

/** By trial, then by fold. Every trial must have as many folds as the others. */
export async function defaultModelPredictions(run: RunJob, trials: readonly Trial[]): Promise<number[][][]> {
  const foldOfEach = (at: number) => trials.map(({ folds }) => folds[at]!);
  const byFold = await Promise.all(trials[0]!.folds.map((_, at) => run("defaultModel", foldOfEach(at))));
  return trials.map((_, at) => byFold.map((byTrial) => byTrial[at]!));
}

export function beatsTheMean(rae: Rae): boolean {
  return rae !== null && rae < USELESS_RAE;
}

export function meanRae(raes: readonly (Rae | undefined)[]): Rae {
  const known = raes.filter((rae) => typeof rae === "number");
  return known.length > 0 ? mean(known) : null;
}

export function difference(rae: Rae, reference: Rae): number | null {
  return rae === null || reference === null ? null : rae - reference;
}
