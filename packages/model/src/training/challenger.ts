import { isSucceeded } from "@runcast/contract";
import { quantileOf } from "../intervals/estimate.ts";
import { hashText } from "../numbers/hash.ts";
import { mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { killOf } from "../resources.ts";
import { fitContestModel } from "./fit-contest.ts";
import type { FitJob, SucceededRun, TrainingJob } from "./job.ts";
import { fitPinnedModel, PinnedModel } from "./pinned-model.ts";
import type { TaskModel } from "./task-model.ts";

const { minRuns, maxRuns, maxKilledRuns, minTrialRuns, drawStandardErrors } = PARAMETERS.training;

export interface Trained {
  /** Absent when the serving model stays. */
  model?: TaskModel;
  verdict: string;
}

/** Fits a challenger, and returns it unless it does worse than the serving model on runs that neither has seen. */
export function fitChallenger(given: TrainingJob): Trained {
  const runs = given.runs.filter((run): run is SucceededRun => isSucceeded(run.event)).slice(-maxRuns);
  if (runs.length < minRuns) return { verdict: `${runs.length} runs are too few to train on` };
  const killed = given.runs.filter(({ event }) => killOf(event)?.limit).slice(-maxKilledRuns);
  const job = { ...given, runs, killed, seed: hashText(given.request.key, runs.length) % 2 ** 32 };
  const { isPublished, verdict } = judge(job);
  return isPublished ? { model: fit(job), verdict } : { verdict };
}

function fit(job: FitJob, options?: { isTrial: boolean }): TaskModel {
  return job.settings.twoStage ? fitPinnedModel(job, job.settings.twoStage) : fitContestModel(job, options);
}

/**
 * The newest runs are held back from a trial fit, and both models predict them. So neither has seen them, and neither
 * has chosen its blend on them. A draw goes to the challenger, which will have seen more.
 */
function judge(job: FitJob): { isPublished: boolean; verdict: string } {
  const { runs, killed, serving, request, settings } = job;
  const published = (verdict: string) => ({ isPublished: true, verdict });
  if (!serving) return published("the first model");
  if (serving instanceof PinnedModel !== (settings.twoStage !== undefined)) return published("the method was changed");
  if (request.reason === "manual") return published("refitted on request");
  if (request.backlogSince !== undefined) return published("refitted to an imported history");
  const { version, trainedThroughOrdinal, trainedThroughMs } = serving.summary;
  // Succeeded runs are the short ones where others were killed, so they would favour the model that ignores kills.
  if (killed.some(({ finishedAtMs }) => finishedAtMs > trainedThroughMs)) return published("refitted after kills");
  const unseen = runs.filter(({ ordinal }) => ordinal > trainedThroughOrdinal);
  if (unseen.length === 0) return { isPublished: false, verdict: "no new runs" };
  const heldBack = unseen.slice(Math.ceil(unseen.length / 2));
  if (heldBack.length < minTrialRuns) return published(`${unseen.length} new runs are too few for a trial`);

  const isHeldBack = new Set(heldBack);
  const earlier = runs.filter((run) => !isHeldBack.has(run));
  const trial = fit({ ...job, runs: earlier, request: { ...request, running: [] } }, { isTrial: true });
  const [ours, theirs] = [trial, serving].map((model) =>
    heldBack.map(({ event, context }) =>
      Math.abs(event.durationSeconds - quantileOf(model.answer(event, context).seconds, 0.5)),
    ),
  ) as [number[], number[]];
  const losses = ours.map((error, index) => error - theirs[index]!);
  // Measured about zero, so that one or two runs can never be decisive.
  const standardError = Math.sqrt(mean(losses.map((loss) => loss ** 2)) / losses.length);
  const figures = `mean error ${mean(ours).toPrecision(3)} s against ${mean(theirs).toPrecision(3)} s for version ${version}, on ${heldBack.length} runs that neither had seen`;
  const isWorse = mean(losses) > drawStandardErrors * standardError + 1e-9;
  return isWorse ? { isPublished: false, verdict: `not published: ${figures}` } : published(figures);
}
