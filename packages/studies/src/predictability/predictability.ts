import type { TaskEvent } from "@runcast/contract";
import { sum } from "@runcast/model";
import { type ExtractionCost, type ExtractionTimer, extractionTimer } from "../datasets/cost.ts";
import type { DatasetOptions } from "../datasets/extract.ts";
import { headingOf, type Selection, type TaskHeading, type TaskHistory, taskHistories } from "../history.ts";
import { shortName } from "../parameters.ts";
import { foldsOf } from "../sampling.ts";
import { type LearnerPlan, planLearners } from "../work/budget.ts";
import { type PoolOptions, withPool } from "../work/pool.ts";
import { trialsOf } from "../work/scoring.ts";
import { type FeatureSet, type FeatureSetOptions, featureSetsOf, type UnusableFeature } from "./feature-sets.ts";
import { type GridRow, gridRow } from "./grid.ts";
import { type Verdict, verdictOf } from "./verdict.ts";

/** The paper's four, and the forest. */
const DEFAULT_LEARNERS = ["m5p", "knn", "mlp", "linear", "forest"];
/** Per fold and feature set: the settings, and a share of the learning curves. */
const FITS_PER_FOLD = 2;

export interface PredictabilityOptions extends Selection, PoolOptions, FeatureSetOptions, DatasetOptions {
  folds: number;
  learners?: readonly string[];
  /** A typical input of the task, on which the extractors are timed. */
  dataset?: string;
}

export interface Extraction extends ExtractionCost {
  /** Extraction time over run time, if it grows with the rows. Null where the runs do not state theirs. */
  shareOfRunTime: number | null;
}

export interface TaskPredictability extends TaskHeading {
  unusable: UnusableFeature[];
  verdict: Verdict;
  grid: (GridRow & { extraction?: Extraction })[];
  /** The distribution of the durations. */
  seconds: number[];
}

export interface Predictability extends LearnerPlan, Pick<PredictabilityOptions, "folds" | "seed"> {
  tasks: TaskPredictability[];
  tooShort: string[];
}

/** The study of Miu and Missier, on any history. */
export async function predictability(
  events: Iterable<TaskEvent>,
  options: PredictabilityOptions,
): Promise<Predictability> {
  const { folds, seed, dataset } = options;
  const { histories, tooShort } = taskHistories(events, options);
  const featuresByType = featureSetsOf(histories, options);
  const setsByType = featuresByType.map(({ sets }) => sets);
  const workloads = histories.flatMap(({ runs }, type) =>
    setsByType[type]!.map(({ features }) => ({ runs, features, fits: folds * FITS_PER_FOLD })),
  );
  const plan = planLearners(options.learners, DEFAULT_LEARNERS, workloads);

  // Timed before the threads start, which would slow it.
  const timer = dataset === undefined ? undefined : await extractionTimer(dataset, options);
  const extractions = new Map<FeatureSet, Extraction | undefined>();
  for (const [type, sets] of setsByType.entries()) {
    for (const set of sets) extractions.set(set, timer && (await extractionOf(set, histories[type]!, timer)));
  }

  const trials = trialsOf(histories, ({ runs }) => foldsOf(runs.length, folds));
  const tasks = await withPool(histories, options, (run) =>
    Promise.all(
      trials.map(async (trial, type) => {
        const sets = setsByType[type]!;
        const grid = await Promise.all(sets.map((set) => gridRow(run, trial, set, plan.learners)));
        return {
          ...headingOf(trial.history),
          unusable: featuresByType[type]!.unusable,
          verdict: await verdictOf(run, trial, sets, grid),
          grid: grid.map((row, at) => ({ ...row, extraction: extractions.get(sets[at]!) })),
          seconds: trial.history.runs.map((each) => each.durationSeconds).sort((a, b) => a - b),
        };
      }),
    ),
  );
  return { folds, seed, ...plan, tooShort, tasks };
}

async function extractionOf(set: FeatureSet, { runs }: TaskHistory, timer: ExtractionTimer) {
  const cost = await timer(set.features.map(shortName));
  if (!cost) return undefined;
  const counted = runs.filter(({ inputs }) => typeof inputs?.rows === "number");
  const rowsPerSecond =
    sum(counted.map((run) => Number(run.inputs?.rows))) / sum(counted.map((run) => run.durationSeconds));
  const share = (cost.seconds / cost.rows) * rowsPerSecond;
  return { ...cost, shareOfRunTime: Number.isFinite(share) ? share : null };
}
