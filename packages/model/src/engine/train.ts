import { isSucceeded } from "@runcast/contract";
import { JUDGED_RUNS, MAX_TRAINING_RUNS, MIN_TRAINING_RUNS } from "../bounds.ts";
import { adjusted, distributionOf, quantilesOf } from "../calibration/estimate.ts";
import { timeoutsAmong } from "../learner/examples.ts";
import { fitTrendForest } from "../learner/fit.ts";
import type { FitJob, Run, SucceededRun, TrainingJob } from "../learner/job.ts";
import { fitPinnedModel } from "../learner/pinned-model.ts";
import type { TaskModel } from "../learner/task-model.ts";
import { levelAt, placeOf } from "../level/filter.ts";
import { hashText } from "../numbers/hash.ts";
import type { Backtest } from "../state/journal.ts";
import { rollingRaeOf } from "../state/task-state.ts";
import { withLateUpstream } from "./late-upstream.ts";

export interface TrainingResult {
  /** Absent when the serving model stays. */
  model?: TaskModel;
  verdict: string;
  /** Where the latest runs had no fair prediction: for the notice that publishes the model, and for their charts. */
  backtest?: Backtest;
  rescored?: Pick<Run, "ordinal" | "predicted" | "rollingRae">[];
}

/** All that a trainer does for one request. */
export function train(given: TrainingJob): TrainingResult {
  const { runs: all, request, serving } = withLateUpstream(given);
  const runs = all.filter((run): run is SucceededRun => isSucceeded(run.event)).slice(-MAX_TRAINING_RUNS);
  if (runs.length < MIN_TRAINING_RUNS) return { verdict: `${runs.length} runs are too few to train on` };
  const timeouts = timeoutsAmong(all, runs);
  const job = { ...given, runs, timeouts, seed: hashText(request.key, runs.length) % 2 ** 32 };
  const trained = { model: fit(job), verdict: `fitted to ${runs.length} runs` };
  // A serving model that knew most of the history has already given its latest runs a fair prediction.
  const needsBacktest = request.isUnscored && (serving?.summary.trainedOnRuns ?? 0) < runs.length / 2;
  return needsBacktest ? { ...trained, ...backtest(job) } : trained;
}

function fit(job: FitJob, usageFields?: []): TaskModel {
  return job.settings.twoStage ? fitPinnedModel(job, job.settings.twoStage) : fitTrendForest(job, usageFields);
}

/** Predicts the latest runs with a model that is fitted to those before them. */
function backtest(job: FitJob): Pick<TrainingResult, "backtest" | "rescored"> {
  const from = Math.max(MIN_TRAINING_RUNS, job.runs.length - job.settings.driftWindow, job.runs.length >> 1);
  const earlier = job.runs.slice(0, from).slice(-JUDGED_RUNS);
  const timeouts = job.timeouts.filter(({ finishedAtMs }) => finishedAtMs <= earlier.at(-1)!.finishedAtMs);
  const model = fit({ ...job, runs: earlier, timeouts, request: { ...job.request, running: [] } }, []);
  const scored = job.runs.slice(from).map(({ event, context, ordinal }, at) => {
    const [level, doubt] = model.summary.level ? levelAt(model.summary.level, placeOf(event)) : [0, 0];
    const predicted = quantilesOf(distributionOf(adjusted(model.answer(event, context).seconds, level, doubt)));
    const lastRunSeconds = job.runs[from + at - 1]!.event.durationSeconds;
    return { ordinal, predicted, seconds: event.durationSeconds, predictedSeconds: predicted.p50, lastRunSeconds };
  });
  return {
    backtest: scored.map(({ ordinal, predictedSeconds, lastRunSeconds }) => ({
      ordinal,
      predictedSeconds,
      lastRunSeconds,
    })),
    rescored: scored.map(({ ordinal, predicted }, at) => ({
      ordinal,
      predicted,
      rollingRae: rollingRaeOf(scored.slice(0, at + 1)),
    })),
  };
}
