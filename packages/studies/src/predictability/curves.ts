import type { Regression } from "../work/jobs.ts";
import type { RunJob } from "../work/pool.ts";
import { regressionRae, type Trial } from "../work/scoring.ts";

const FEWEST_RUNS = 5;
/** An error counts as final within a tenth of it, or within one point where that is more. */
const TOLERANCE = { share: 0.1, least: 0.01 };

export interface CurvePoint {
  runs: number;
  rae: number;
}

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

/** The size from which the error stays close to its last value. Only a curve that stays so over a doubling has one. */
export function elbowOf(points: readonly CurvePoint[]): number | null {
  const last = points.at(-1);
  if (!last) return null;
  const ceiling = last.rae + Math.max(TOLERANCE.least, TOLERANCE.share * last.rae);
  const elbow = points[points.findLastIndex(({ rae }) => rae > ceiling) + 1]!;
  return elbow.runs <= Math.ceil(last.runs / 2) ? elbow.runs : null;
}
