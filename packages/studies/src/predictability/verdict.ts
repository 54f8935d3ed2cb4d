import { mean } from "@runcast/model";
import { shortName } from "../parameters.ts";
import type { RunJob } from "../work/pool.ts";
import { MATERIAL_RAE, raeOf, type Trial } from "../work/scoring.ts";
import type { FeatureSet } from "./feature-sets.ts";
import { type GridCell, type GridRow, modelOf } from "./grid.ts";

/** The greatest RAE of each grade. Miu and Missier call errors of about 20% acceptable. */
export const GRADE_LIMITS = { predictable: 0.3, partlyPredictable: 0.7 };
/** Where runs differ from their mean by less than this share of it, RAE measures noise. */
const CONSTANT_SPREAD = 0.05;

export type Grade = "predictable" | "partly predictable" | "not predictable" | "nearly constant" | "no features";

export interface Verdict {
  grade: Grade;
  meanSeconds: number;
  /** The mean distance of a run from that mean, which is the error of always predicting it. */
  spreadSeconds: number;
  choice?: GridCell & {
    rae: number;
    featureSet: string;
    elbowRuns: number | null;
    /** How much RAE rises when a feature is swapped for another run's. Only those that matter, greatest first. */
    importance: { feature: string; raeRise: number }[];
  };
}

export async function verdictOf(run: RunJob, trial: Trial, sets: FeatureSet[], grid: GridRow[]): Promise<Verdict> {
  const seconds = trial.history.runs.map((each) => each.durationSeconds);
  const meanSeconds = mean(seconds);
  const spreadSeconds = mean(seconds.map((value) => Math.abs(value - meanSeconds)));
  const isConstant = spreadSeconds <= CONSTANT_SPREAD * meanSeconds;

  const row = simplestOfTheBest(grid);
  const rae = row?.best.rae ?? null;
  if (!row || rae === null)
    return { grade: isConstant ? "nearly constant" : "no features", meanSeconds, spreadSeconds };

  const set = sets[grid.indexOf(row)]!;
  const model = modelOf(set, row.best);
  const byFold = await Promise.all(trial.folds.map((fold) => run("scrambled", fold, model)));
  const importance = set.features
    .map((feature, at) => {
      const predictions = byFold.map((byFeature) => byFeature[at]!);
      return { feature: shortName(feature), raeRise: (raeOf(trial, predictions) ?? rae) - rae };
    })
    .filter(({ raeRise }) => raeRise >= MATERIAL_RAE)
    .sort((a, b) => b.raeRise - a.raeRise);
  const choice = { ...row.best, rae, featureSet: row.name, elbowRuns: row.curve.elbowRuns, importance };
  return { grade: gradeOf(rae, isConstant), meanSeconds, spreadSeconds, choice };
}

function simplestOfTheBest(grid: GridRow[]): GridRow | undefined {
  const raeOfRow = ({ best }: GridRow) => best.rae ?? Infinity;
  const least = Math.min(...grid.map(raeOfRow));
  return grid
    .filter((row) => raeOfRow(row) <= least + MATERIAL_RAE)
    .sort((a, b) => a.features.length - b.features.length || raeOfRow(a) - raeOfRow(b))[0];
}

function gradeOf(rae: number, isConstant: boolean): Grade {
  if (rae <= GRADE_LIMITS.predictable) return "predictable";
  if (isConstant) return "nearly constant";
  return rae <= GRADE_LIMITS.partlyPredictable ? "partly predictable" : "not predictable";
}
