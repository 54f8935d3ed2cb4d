import { sum } from "@runcast/model";
import type { PublishedMethod } from "../work/jobs.ts";
import type { RunJob } from "../work/pool.ts";
import { defaultModelPredictions, errorsOf, meanRae, type Rae, type Trial } from "../work/scoring.ts";
import { type Comparison, compare, type Errors } from "./comparison.ts";

/** Those that need no hindsight. */
const USABLE_APPROACHES = ["singleStage", "twoStagePredictedUsage"] as const;
export const APPROACHES = [...USABLE_APPROACHES, "twoStageMeasuredUsage"] as const;
export type Approach = (typeof APPROACHES)[number];

/** RAE by approach and learner. The two-stage figures are null when no run of any task type states its usage. */
export type Accuracy = Record<Approach, Record<string, Rae>> & { defaultModel: Rae; comparison: Comparison };

export type MethodOptions = Pick<PublishedMethod, "clustering" | "stage2Training">;

interface TrialErrors {
  defaultModel: Errors[number];
  byLearner: Record<Approach, Errors[number]>[];
}

/** Pham et al.'s Tables 7 to 10. */
export async function accuracies(
  run: RunJob,
  trials: readonly Trial[],
  learners: readonly string[],
  options: MethodOptions,
): Promise<{ byTrial: Accuracy[]; mean: Accuracy }> {
  const withUsage = trials.some(hasUsage);
  const ofTrial = (trial: Trial) =>
    Promise.all(learners.map((learner) => approachErrors(run, trial, { ...options, learner, withUsage })));
  const [ours, published] = await Promise.all([defaultModelPredictions(run, trials), Promise.all(trials.map(ofTrial))]);
  const all = trials.map((trial, at) => ({ defaultModel: errorsOf(trial, ours[at]!), byLearner: published[at]! }));
  return { byTrial: all.map((errors) => accuracyOf([errors], learners)), mean: accuracyOf(all, learners) };
}

/** The mean over the trials. */
function accuracyOf(trials: readonly TrialErrors[], learners: readonly string[]): Accuracy {
  const raeOf = (errors: Errors) => meanRae(errors.map((ofType) => ofType && sum(ofType)));
  const resultsOf = (approach: Approach) =>
    learners.map((learner, at) => {
      const errors = trials.map(({ byLearner }) => byLearner[at]![approach]);
      return { learner, errors, rae: raeOf(errors) };
    });
  const row = (approach: Approach) => Object.fromEntries(resultsOf(approach).map(({ learner, rae }) => [learner, rae]));
  const usable = USABLE_APPROACHES.flatMap((approach) =>
    resultsOf(approach).flatMap(({ rae, ...result }) => (rae === null ? [] : [{ approach, ...result, rae }])),
  );
  const ours = trials.map(({ defaultModel }) => defaultModel);
  return {
    defaultModel: raeOf(ours),
    singleStage: row("singleStage"),
    twoStagePredictedUsage: row("twoStagePredictedUsage"),
    twoStageMeasuredUsage: row("twoStageMeasuredUsage"),
    comparison: compare(usable, ours),
  };
}

async function approachErrors(run: RunJob, trial: Trial, method: PublishedMethod) {
  const fit = (withUsage: boolean) =>
    Promise.all(trial.folds.map((fold) => run("published", fold, { ...method, withUsage })));
  const oneStage = fit(false);
  // Without usage, two stages are one. Counting them so keeps all means over the same task types.
  const twoStages = hasUsage(trial) ? fit(true) : oneStage;
  const [single, double] = await Promise.all([oneStage, method.withUsage ? twoStages : undefined]);
  const score = (results: typeof double, usage: "predicted" | "measured") => {
    const predictions = results?.map((result) => result[usage]);
    return predictions ? errorsOf(trial, predictions) : null;
  };
  return {
    singleStage: score(single, "predicted"),
    twoStagePredictedUsage: score(double, "predicted"),
    twoStageMeasuredUsage: score(double, "measured"),
  };
}

function hasUsage({ history }: Trial): boolean {
  return history.runs.some(({ usage = {} }) => Object.values(usage).some(Number.isFinite));
}
