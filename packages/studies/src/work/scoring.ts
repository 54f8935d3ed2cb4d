import { mean, relativeAbsoluteError } from "@runcast/model";
import type { TaskHistory } from "../history.ts";
import type { Split } from "../sampling.ts";
import type { Fold, Regression } from "./jobs.ts";
import type { RunJob } from "./pool.ts";

/** A ratio; null where it is undefined, as when all test runs took the same time. */
export type Rae = number | null;

const MIN_TEST_RUNS = 5;

/** One task type's runs, and how they are divided for testing. */
export interface Trial {
  history: TaskHistory;
  folds: Fold[];
}

export function trialsOf(histories: readonly TaskHistory[], splitsOf: (history: TaskHistory) => Split[]): Trial[] {
  return histories.map((history, type) => ({ history, folds: splitsOf(history).map((split) => ({ ...split, type })) }));
}

/** Pools the test runs of all folds. */
export function raeOf({ history, folds }: Trial, predictedByFold: readonly number[][]): Rae {
  const actual = folds.flatMap(({ test }) => test.map((at) => history.runs[at]!.durationSeconds));
  const rae = actual.length < MIN_TEST_RUNS ? undefined : relativeAbsoluteError(actual, predictedByFold.flat());
  return rae !== undefined && Number.isFinite(rae) ? rae : null;
}

export async function regressionRae(run: RunJob, trial: Trial, model: Regression): Promise<Rae> {
  return raeOf(trial, await Promise.all(trial.folds.map((fold) => run("regression", fold, model))));
}

/** Every trial must have as many folds as the others. */
export async function defaultModelRaes(run: RunJob, trials: readonly Trial[]): Promise<Rae[]> {
  const foldOfEach = (at: number) => trials.map(({ folds }) => folds[at]!);
  const byFold = await Promise.all(trials[0]!.folds.map((_, at) => run("defaultModel", foldOfEach(at))));
  return trials.map((trial, at) =>
    raeOf(
      trial,
      byFold.map((byTrial) => byTrial[at]!),
    ),
  );
}

export function meanRae(raes: readonly (Rae | undefined)[]): Rae {
  const known = raes.filter((rae) => typeof rae === "number");
  return known.length > 0 ? mean(known) : null;
}

export function difference(rae: Rae, reference: Rae): number | null {
  return rae === null || reference === null ? null : rae - reference;
}
