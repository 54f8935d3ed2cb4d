import type { TaskEvent } from "@runcast/contract";
import { headingOf, type Selection, type TaskHeading, taskHistories } from "../history.ts";
import { usefulParameters } from "../parameters.ts";
import { foldsOf, holdoutOf } from "../sampling.ts";
import { type LearnerPlan, planLearners, type Workload } from "../work/budget.ts";
import { type PoolOptions, withPool } from "../work/pool.ts";
import { type Trial, trialsOf, whyUnscored } from "../work/scoring.ts";
import { type Accuracy, accuracies, type MethodOptions } from "./accuracy.ts";
import { type Contribution, contributionsOf } from "./contributions.ts";
import { type LeftOut, type PortabilityOptions, planHiding } from "./hiding.ts";
import { type PortabilityPoint, portability } from "./portability.ts";
import { type Profile, profileOf } from "./profile.ts";

/** The paper's six, in its order. */
const DEFAULT_LEARNERS = ["linear", "mlp", "m5p", "rep-tree", "bagged-m5p", "forest"];
/** To learn from stage 1's held-out outputs, stage 1 is fitted on five inner folds as well. */
const STAGE_1_FITS = { measured: 1, predicted: 5 };

export interface EvaluateOptions extends Selection, PoolOptions, Required<Pick<MethodOptions, "stage2Training">> {
  studies: readonly ("accuracy" | "profile" | "contributions")[];
  /** A number of folds, or one fixed fifth of the runs. */
  folds: number | "holdout";
  learners?: readonly string[];
  clustering?: MethodOptions["clustering"];
  portability?: PortabilityOptions;
}

export interface TaskEvaluation extends TaskHeading {
  /** Why it has no errors, where it has none. */
  unscored?: string;
  accuracy?: Accuracy;
  profile?: Profile;
  contributions?: Contribution[];
}

export interface Evaluation extends LearnerPlan, MethodOptions, Pick<EvaluateOptions, "folds" | "seed"> {
  tasks: TaskEvaluation[];
  tooShort: string[];
  meanAccuracy?: Accuracy;
  portability?: { field: string; repeats: number; points: PortabilityPoint[]; leftOut: LeftOut[] };
}

/** The studies of Pham, Durillo and Fahringer, on any history. */
export async function evaluate(events: Iterable<TaskEvent>, options: EvaluateOptions): Promise<Evaluation> {
  const { studies, folds, seed, clustering, stage2Training, portability: porting } = options;
  const { histories, tooShort } = taskHistories(events, options);
  const trials = trialsOf(histories, ({ runs }) =>
    folds === "holdout" ? [holdoutOf(runs.map(({ id }) => id))] : foldsOf(runs.length, folds),
  );
  const workloads = studies.includes("accuracy") ? trials.map((trial) => workloadOf(trial, options)) : [];
  const plan = planLearners(options.learners, DEFAULT_LEARNERS, workloads);
  const { hidings = [], leftOut = [] } = porting ? planHiding(histories, porting) : {};

  const [accuracy, contributions, points] = await withPool(histories, options, (run) =>
    Promise.all([
      studies.includes("accuracy") ? accuracies(run, trials, plan.learners, { clustering, stage2Training }) : undefined,
      studies.includes("contributions") ? Promise.all(trials.map((trial) => contributionsOf(run, trial))) : undefined,
      porting ? portability(run, hidings, { repeats: porting.repeats, seed, stage2Training }) : [],
    ]),
  );

  return {
    folds,
    seed,
    clustering,
    stage2Training,
    ...plan,
    tooShort,
    meanAccuracy: accuracy?.mean,
    tasks: histories.map((history, at) => ({
      ...headingOf(history),
      unscored: accuracy || contributions ? whyUnscored(trials[at]!) : undefined,
      accuracy: accuracy?.byTrial[at],
      profile: studies.includes("profile") ? profileOf(history.runs) : undefined,
      contributions: contributions?.[at],
    })),
    portability: porting && { field: `machine.${porting.field}`, repeats: porting.repeats, points, leftOut },
  };
}

function workloadOf({ history: { runs }, folds }: Trial, { stage2Training, clustering }: EvaluateOptions): Workload {
  const { preRuntime, usage } = usefulParameters(runs);
  const twoStageFits = usage.length > 0 ? 1 + usage.length * STAGE_1_FITS[stage2Training] : 0;
  return { runs, features: preRuntime, fits: folds.length * (1 + twoStageFits) * (clustering ? 2 : 1) };
}
