import { shortName } from "../parameters.ts";
import type { Regression } from "../work/jobs.ts";
import { settingsOf } from "../work/learners.ts";
import type { RunJob } from "../work/pool.ts";
import { type Rae, regressionRae, type Trial } from "../work/scoring.ts";
import { type LearningCurve, learningCurve } from "./curves.ts";
import type { FeatureSet } from "./feature-sets.ts";

export interface GridCell {
  learner: string;
  setting: string;
  rae: Rae;
}

export interface GridRow {
  name: string;
  features: string[];
  terms?: string[];
  cells: GridCell[];
  best: GridCell;
  /** Of the best cell. */
  curve: LearningCurve;
}

/** One feature set against every learner and setting: a part of Miu and Missier's Table I and Figure 6. */
export async function gridRow(run: RunJob, trial: Trial, set: FeatureSet, learners: string[]): Promise<GridRow> {
  const choices = (set.terms ? ["linear"] : learners).flatMap((learner) =>
    settingsOf(learner).map((setting) => ({ learner, setting })),
  );
  const cells = await Promise.all(
    choices.map(async (choice) => ({ ...choice, rae: await regressionRae(run, trial, modelOf(set, choice)) })),
  );
  const best = lowest(cells);
  return {
    name: set.name,
    features: set.features.map(shortName),
    terms: set.terms?.map(({ text }) => text),
    cells,
    best,
    curve: await learningCurve(run, trial, modelOf(set, best)),
  };
}

export function modelOf({ features, terms }: FeatureSet, { learner, setting }: Omit<GridCell, "rae">): Regression {
  return { features, terms, learner, setting };
}

/** A learner's best setting on the row's features, if it was tried on them. */
export function bestOf({ cells }: GridRow, learner: string): GridCell | undefined {
  const own = cells.filter((cell) => cell.learner === learner);
  return own.length > 0 ? lowest(own) : undefined;
}

function lowest(cells: readonly GridCell[]): GridCell {
  return cells.reduce((best, cell) => ((cell.rae ?? Infinity) < (best.rae ?? Infinity) ? cell : best));
}
