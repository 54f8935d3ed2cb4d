import { isSucceeded, type Quantiles } from "@runcast/contract";
import { deviationOf, distributionOf, quantilesOf, SCORE_95 } from "../calibration/estimate.ts";
import { toLog } from "../numbers/log-scale.ts";
import { type ModelSettings, parametersOf } from "../settings.ts";
import type { Claim, Expectation, FinishedDigest, Score } from "../state/journal.ts";
import { type Start } from "../state/running.ts";
import { isBackfill, isCensored, isStraggler, rollingRaeOf } from "../state/task-state.ts";
import { assess, type Case, withinLimit } from "./assessment.ts";
import { trainingDue, trainingRequest } from "./retraining.ts";

/** What is said at a task's start, for its end to be judged by. */
export function expectationOf(
  given: Case,
  settings: ModelSettings,
): { predicted: Quantiles; expectation: Expectation } {
  const { learned, levelled, seconds, strangeness, isFamiliar } = assess(given, parametersOf(settings));
  const claimOf = (estimate = learned): Claim => [
    brief(estimate.centre),
    brief(deviationOf(estimate, "below")),
    brief(deviationOf(estimate, "above")),
  ];
  const modelVersion = given.model?.summary.version;
  return {
    predicted: withinLimit(quantilesOf(distributionOf(seconds)), given),
    expectation: {
      lastRunSeconds: given.task.recent.findLast(({ atMs }) => atMs < given.beforeMs)?.seconds,
      model:
        modelVersion === undefined
          ? undefined
          : {
              modelVersion,
              offset: learned.offset,
              learned: claimOf(),
              levelled: claimOf(levelled),
              strangeness,
              isFamiliar,
            },
    },
  };
}

/** Entries are stored, and further digits would only be noise. */
const brief = (log: number) => Math.round(1e4 * log) / 1e4 || 0;

/** What is known about a finished run beyond its case. */
export interface Surroundings {
  /** Its own start, if that was reported. */
  start?: Start;
  /** All running tasks of its type. */
  running: Iterable<Start>;
  settings: ModelSettings;
}

/** Fills in how a finished run was predicted, and whether it makes training due. The task type's state is not changed. */
export function scoreRun(entry: FinishedDigest, given: Case, { start, running, settings }: Surroundings): void {
  const { task, model, beforeMs } = given;
  const { run, key } = entry;
  const { event } = run;
  if (isSucceeded(event)) {
    const seconds = event.durationSeconds;
    const isFirst = !task.model && !entry.isBacklog && task.samples < parametersOf(settings).firstRuns;
    if (isFirst) entry.first = { context: given.context };
    if (task.samples > 0 && !isBackfill(task, run.finishedAtMs)) {
      if (isStraggler(task, beforeMs, seconds)) run.isStraggler = true;
      // A model that was fitted while the run went on has had it as a lower bound, so only the start's word counts.
      const said = start ?? expectationOf(given, settings);
      run.predicted = said.predicted;
      entry.lastRunSeconds = said.expectation?.lastRunSeconds;
      if (task.model && model && !run.isStraggler && !isCensored(task)) {
        // The level belongs to the serving model, so that is the one whose error it takes.
        const then = said.expectation?.model;
        const now =
          then?.modelVersion === model.summary.version ? then : expectationOf(given, settings).expectation.model!;
        entry.score = scoreOf(seconds, now, then);
      }
    }
    run.rollingRae = rollingRaeOf(
      [...task.recent, { seconds, predictedSeconds: run.predicted?.p50 }].slice(-settings.driftWindow),
    );
  } else if (event.endReason !== "timeout") return;

  const reason = trainingDue(task, entry, settings);
  if (!reason) return;
  const others = [...running].filter((other) => other !== start);
  entry.training = trainingRequest(key, reason, task, others, run.finishedAtMs, settings);
  if (entry.first) entry.first.running = entry.training.running;
  if (entry.isBacklog) entry.training.isUnscored = true;
}

type Said = NonNullable<Expectation["model"]>;

function scoreOf(seconds: number, now: Said, then?: Said): Score {
  const judged = ([centre, below, above]: Claim, offset: number) => {
    const error = toLog(seconds, offset) - centre;
    // Engines that count whole seconds make a steady short task flip between 1 and 2.
    const rounding = Number.isInteger(seconds) ? Math.log1p(1 / Math.max(1, seconds)) : 0;
    return { error: brief(error), deviation: error < 0 ? below : above, rounding };
  };
  const { error, deviation, rounding } = judged(now.learned, now.offset);
  const score: Score = {
    error,
    deviation: brief(Math.max(deviation, rounding)),
    strangeness: now.strangeness || undefined,
  };
  if (!then) return score;
  const served = judged(then.levelled, then.offset);
  const miss = brief(served.error / (SCORE_95 * served.deviation + 1e-3));
  return Object.assign(score, { served: { error: served.error, miss, isFamiliar: then.isFamiliar } });
}
