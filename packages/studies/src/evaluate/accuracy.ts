import type { PublishedMethod } from "../work/jobs.ts";
import type { RunJob } from "../work/pool.ts";
import { defaultModelRaes, meanRae, type Rae, raeOf, type Trial } from "../work/scoring.ts";

export const APPROACHES = ["singleStage", "twoStagePredictedUsage", "twoStageMeasuredUsage"] as const;
export type Approach = (typeof APPROACHES)[number];

/** RAE by approach and learner. The two-stage figures are null when no run of any task type states its usage. */
export type Accuracy = Record<Approach, Record<string, Rae>> & { defaultModel: Rae };

export type MethodOptions = Pick<PublishedMethod, "clustering" | "stage2Training">;

/** Pham et al.'s Tables 7 to 10, one entry per trial. */
export async function accuracies(
  run: RunJob,
  trials: readonly Trial[],
  learners: readonly string[],
  options: MethodOptions,
): Promise<Accuracy[]> {
  const withUsage = trials.some(hasUsage);
  const ofTrial = (trial: Trial) =>
    Promise.all(learners.map((learner) => approachRaes(run, trial, { ...options, learner, withUsage })));
  const [ours, published] = await Promise.all([defaultModelRaes(run, trials), Promise.all(trials.map(ofTrial))]);
  return published.map((byLearner, at) => ({
    defaultModel: ours[at]!,
    ...tabulate(learners, (approach, learner) => byLearner[learners.indexOf(learner)]![approach]),
  }));
}

export function meanAccuracy(all: readonly Accuracy[], learners: readonly string[]): Accuracy {
  return {
    defaultModel: meanRae(all.map(({ defaultModel }) => defaultModel)),
    ...tabulate(learners, (approach, learner) => meanRae(all.map((accuracy) => accuracy[approach][learner]))),
  };
}

async function approachRaes(run: RunJob, trial: Trial, method: PublishedMethod): Promise<Record<Approach, Rae>> {
  const fit = (withUsage: boolean) =>
    Promise.all(trial.folds.map((fold) => run("published", fold, { ...method, withUsage })));
  const oneStage = fit(false);
  // Without usage, two stages are one. Counting them so keeps all means over the same task types.
  const twoStages = hasUsage(trial) ? fit(true) : oneStage;
  const [single, double] = await Promise.all([oneStage, method.withUsage ? twoStages : undefined]);
  const score = (results: typeof double, usage: "predicted" | "measured") => {
    const predictions = results?.map((result) => result[usage]);
    return predictions ? raeOf(trial, predictions) : null;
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

function tabulate(learners: readonly string[], cell: (approach: Approach, learner: string) => Rae) {
  const row = (approach: Approach) => Object.fromEntries(learners.map((learner) => [learner, cell(approach, learner)]));
  return {
    singleStage: row("singleStage"),
    twoStagePredictedUsage: row("twoStagePredictedUsage"),
    twoStageMeasuredUsage: row("twoStageMeasuredUsage"),
  };
}
