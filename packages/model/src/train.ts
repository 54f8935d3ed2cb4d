import { isSucceeded } from "@runcast/contract";
import { type Challenger, JUDGED_RUNS, type SucceededRun, type TrainingJob } from "./challenger.ts";
import { contestChallenger } from "./contest-challenger.ts";
import { quantileOf } from "./estimate.ts";
import { hashText } from "./hash.ts";
import { PinnedModel, pinnedChallenger } from "./pinned-model.ts";
import { mean } from "./statistics.ts";
import type { TaskModel } from "./task-model.ts";

export const MIN_TRAINING_RUNS = 5;
export const MAX_TRAINING_RUNS = 20_000;
/** A difference within this many standard errors is a draw, and a draw goes to the model that has seen more. */
const DRAW_STANDARD_ERRORS = 2;

export type { TrainingJob };

export interface TrainingResult {
  /** Absent when the serving model stays. */
  model?: TaskModel;
  verdict: string;
}

/** Fits a challenger, and returns it unless it does worse than the serving model on runs that neither has seen. */
export function train(given: TrainingJob): TrainingResult {
  const runs = given.runs.filter((run): run is SucceededRun => isSucceeded(run.event)).slice(-MAX_TRAINING_RUNS);
  if (runs.length < MIN_TRAINING_RUNS) return { verdict: `${runs.length} runs are too few to train on` };
  const job = { ...given, runs };
  const seed = hashText(job.request.key, runs.length) % 2 ** 32;
  const { twoStage } = job.settings;
  return judge(twoStage ? pinnedChallenger(job, twoStage, seed) : contestChallenger(job, seed), job);
}

function judge(
  { model, heldOut }: Challenger,
  { runs, serving, request, settings }: TrainingJob<SucceededRun>,
): TrainingResult {
  if (!serving) return { model, verdict: "the first model" };
  if (serving instanceof PinnedModel !== (settings.twoStage !== undefined))
    return { model, verdict: "the method was changed" };
  const slowness = new Map(request.slowness);
  const unseen = [...runs.keys()]
    .filter((row) => runs[row]!.ordinal > serving.summary.trainedThroughOrdinal)
    .slice(-JUDGED_RUNS);
  if (unseen.length === 0) {
    return request.reason === "manual" ? { model, verdict: "refitted on request" } : { verdict: "no new runs" };
  }
  const errorOf = (row: number, seconds: number) => Math.abs(runs[row]!.event.durationSeconds - seconds);
  const challengerErrors = unseen.map((row) => errorOf(row, heldOut[row]!));
  const servingErrors = unseen.map((row) => {
    const { seconds } = serving.answer(runs[row]!.event, runs[row]!.context, (label) => slowness.get(label));
    return errorOf(row, quantileOf(seconds, 0.5));
  });
  const losses = challengerErrors.map((error, index) => error - servingErrors[index]!);
  const meanLoss = mean(losses);
  // Measured about zero, so that one or two runs can never be decisive.
  const standardError = Math.sqrt(mean(losses.map((loss) => loss ** 2)) / losses.length);
  const [ours, theirs] = [challengerErrors, servingErrors].map((errors) => mean(errors).toPrecision(3));
  const figures = `mean error ${ours} s against ${theirs} s for version ${serving.summary.version}, on ${unseen.length} new runs`;
  const isWorse = meanLoss > DRAW_STANDARD_ERRORS * standardError + 1e-9;
  return isWorse ? { verdict: `not published: ${figures}` } : { model, verdict: figures };
}
