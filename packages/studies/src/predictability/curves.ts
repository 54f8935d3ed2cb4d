import { type CurvePoint, elbowOf } from "../work/elbow.ts";
import type { Regression } from "../work/jobs.ts";
import type { RunJob } from "../work/pool.ts";
import { regressionRae, type Trial } from "../work/scoring.ts";

const FEWEST_RUNS = 5;

export interface LearningCurve {
  points: CurvePoint[];
  /** Null until the error has levelled off. */
  elbowRuns: number | null;
}

/** Each fold is tested as in the grid, but on a model of only the first of its shuffled training runs. */
export async function learningCurve(run: RunJob, trial: Trial, model: Regression): Promise<LearningCurve> {
  const mostRuns = Math.max(...trial.folds.map(({ train }) => train.length));
  const sizes: number[] = [];
  for (let runs = mostRuns; runs >= FEWEST_RUNS; runs /= Math.SQRT2) sizes.unshift(Math.round(runs));

  const pointAt = async (runs: number) => {
    const folds = trial.folds.map((fold, at) => {
      // Each fold starts elsewhere, or all would learn from nearly the same few runs.
      const start = Math.floor((at * fold.train.length) / trial.folds.length);
      const train = [...fold.train.slice(start), ...fold.train.slice(0, start)].slice(0, runs);
      return { ...fold, train: train.sort((a, b) => a - b) };
    });
    const rae = await regressionRae(run, { ...trial, folds }, model);
    return rae === null ? [] : [{ runs, rae }];
  };
  const points = (await Promise.all(sizes.map(pointAt))).flat();
  return { points, elbowRuns: elbowOf(points) };
}
