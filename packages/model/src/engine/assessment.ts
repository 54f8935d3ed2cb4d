import type { Quantiles, TaskSpec } from "@runcast/contract";
import { type Coverage, wideningOf } from "../calibration/conformal.ts";
import { adjusted, deviationOf, type Estimate } from "../calibration/estimate.ts";
import type { Experience } from "../familiarity/experience.ts";
import { type Novelty, noveltiesOf } from "../familiarity/seen.ts";
import { type Context, SLOWNESS_FEATURE } from "../features/features.ts";
import type { Answer, TaskModel } from "../learner/task-model.ts";
import { isOpen } from "../level/drift.ts";
import { levelAt, MATERIAL_DEVIATION, placeOf } from "../level/filter.ts";
import type { SpeedCorrection } from "../machines/speeds.ts";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import { mean } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import type { TaskState } from "../state/task-state.ts";
import { answerFromHistory } from "./history-answer.ts";

/** A limit or an answer this many times the largest seen gets a warning. */
export const FAR_FACTOR = 4;

/** One task, with all that bears on it. */
export interface Case {
  spec: TaskSpec;
  context: Context;
  /** Of the task type's runs, only those that finished strictly before this are known. */
  beforeMs: number;
  task: TaskState;
  model: TaskModel | undefined;
  speeds: SpeedCorrection;
  /** How unsure the slowness of its whole workflow run still is. */
  runVariance: () => number;
  /** Its workflow's finished runs, which say what is new about it. */
  experience: Experience;
  /** How the intervals of the whole workflow have held, for familiar requests and for the others. */
  workflowCoverage: [Coverage, Coverage];
}

/** What Runcast believes about one task. Requests and the fold both come through here. */
export interface Assessment {
  answer: Answer;
  /** The learner's answer, for the machine that the request names. */
  learned: Estimate;
  /** That with the level, and then with the conformal step. */
  levelled: Estimate;
  seconds: Estimate;
  /** What is new about the request, and the variance that is added for a workflow run unlike earlier ones. */
  novelties: Novelty[];
  strangeness: number;
  isFamiliar: boolean;
}

/** The task type must have a model or a succeeded run. */
export function assess(given: Case, P: Parameters): Assessment {
  const { spec, context, task, model, speeds, experience } = given;
  const novelties = noveltiesIn(given);
  const behaviour = spec.run === undefined ? undefined : experience.behaviourOf(spec.run);
  const isStrangeRun = behaviour === "larger" || behaviour === "slower";
  const answer = model ? model.answer(spec, context, behaviour) : answerFromHistory(context, task.recent, P);
  const strangeness = isStrangeRun ? P.unfamiliarDeviation ** 2 : 0;
  const isFamiliar = !isStrangeRun && novelties.length === 0;
  if (!model)
    return {
      answer,
      learned: answer.seconds,
      levelled: answer.seconds,
      seconds: answer.seconds,
      novelties,
      strangeness,
      isFamiliar,
    };

  const learned = adjusted(answer.seconds, speeds.shift, speeds.doubt);
  const [level, levelDoubt] = task.level ? levelAt(task.level, placeOf(spec, strangeness)) : [0, 0];
  const ofWarnings = novelties.length && new Set(novelties.map(({ code }) => code)).size * P.warningDeviation ** 2;
  const levelled = adjusted(learned, level, levelDoubt + ofWarnings);
  // A request that names no work may be for any of it.
  if (novelties.some(({ detail }) => detail === "subject")) levelled.doubt += spreadAround(levelled, task.recent);
  // Until its first task has ended, a workflow run may be as good or as bad as any before.
  if (spec.run !== undefined && !(SLOWNESS_FEATURE in context))
    levelled.doubt = Math.max(levelled.doubt, given.runVariance());
  if (isOpen(task.drift)) levelled.doubt += MATERIAL_DEVIATION ** 2;
  if (answer.isWhole) levelled.centre = toLog(Math.round(fromLog(levelled.centre, levelled.offset)), levelled.offset);

  const kind = isFamiliar ? 0 : 1;
  const usual = wideningOf(given.workflowCoverage[kind], P.heldOutWeight);
  const seconds = adjusted(levelled, 0);
  const [below, above] = wideningOf(task.coverage[kind], P.heldOutWeight, usual);
  // Forward errors are those of tasks at their start. They cannot vouch for a request that knows less than those did.
  const knowsLess = answer.isPartial || (spec.machine?.host === undefined && task.level?.variances.host);
  seconds.widening = knowsLess ? [Math.max(1, below), Math.max(1, above)] : [below, above];
  return { answer, learned, levelled, seconds, novelties, strangeness, isFamiliar };
}

/** How much more the latest runs vary about an estimate's centre than the estimate allows for. */
function spreadAround(estimate: Estimate, runs: TaskState["recent"]): number {
  const variance = mean(runs.map(({ seconds }) => (toLog(seconds, estimate.offset) - estimate.centre) ** 2));
  return Math.max(0, variance - deviationOf(estimate, "above") ** 2) || 0;
}

function noveltiesIn({ spec, task, experience }: Case): Novelty[] {
  const seen = experience.ofType(spec.task)?.seen;
  const novelties = seen?.runs ? noveltiesOf(seen, spec) : [];
  const { longestLimitSeconds = Infinity } = task;
  if ((spec.limits?.seconds ?? 0) > FAR_FACTOR * longestLimitSeconds)
    novelties.push({ code: "input-out-of-range", detail: `limits.seconds was at most ${longestLimitSeconds}` });
  return novelties;
}

/** A task is killed at its limit, and so cannot take longer, unless its runs show that the limit is not enforced. */
export function withinLimit(quantiles: Quantiles, { spec, task }: Pick<Case, "spec" | "task">): Quantiles {
  const limit = spec.limits?.seconds;
  if (!limit || quantiles.p95 <= limit || task.outlivesLimit) return quantiles;
  return { p05: Math.min(limit, quantiles.p05), p50: Math.min(limit, quantiles.p50), p95: limit };
}
