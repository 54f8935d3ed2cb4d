import { type Quantiles, type TaskSpec } from "@runcast/contract";
import { askRules, type RuleAnswers, type RuleRecord } from "../candidates/rules.ts";
import { correctionFor } from "../drift/policy.ts";
import type { Context } from "../features/features.ts";
import { adjusted, distributionOf, type Estimate, quantileOf, quantilesOf, rounded } from "../intervals/estimate.ts";
import { afterSteps, COMMON_STEPS, DURATION_STEPS, withPlausibleTail } from "../intervals/steps.ts";
import type { SpeedCorrection } from "../machines/speeds.ts";
import { PARAMETERS } from "../parameters.ts";
import type { Resource } from "../resources.ts";
import type { Expectation } from "../state/journal.ts";
import type { TaskState } from "../state/task-state.ts";
import type { Answer, TaskModel } from "../training/task-model.ts";
import { answerFromHistory } from "./history-answer.ts";

/** One task, with all that bears on it. */
export interface Case {
  spec: TaskSpec;
  context: Context;
  /** Of the task type's runs, only those that finished strictly before this are known. */
  beforeMs: number;
  task: TaskState;
  model: TaskModel | undefined;
  speeds: SpeedCorrection;
  workflowRules: RuleRecord;
  runVariance?: number;
}

/** What Runcast believes about one task. Requests, the fold and backtests all come through here. */
export interface Assessment {
  answer: Answer;
  seconds: Estimate;
  memoryBytes(): Estimate | undefined;
  rules?: RuleAnswers;
  lastRunSeconds?: number;
}

/** The task type must have a model or a succeeded run. */
export function assess({
  spec,
  context,
  beforeMs,
  task,
  model,
  speeds,
  workflowRules,
  runVariance = 0,
}: Case): Assessment {
  const latest: number[] = [];
  for (const { atMs, seconds } of task.recent) if (atMs < beforeMs) latest.push(seconds);
  const lastRunSeconds = latest.at(-1);
  const capped = (estimate: Estimate, resource: Resource) =>
    withPlausibleTail(estimate, task.largest[resource], Math.min(task.samples, PARAMETERS.limits.blockRuns));
  if (!model) {
    const answer = answerFromHistory(context, task.recent);
    return {
      answer,
      seconds: capped(answer.seconds, "seconds"),
      memoryBytes: () => answer.peakMemoryBytes(),
      lastRunSeconds,
    };
  }

  const answer = model.answer(spec, context);
  const correction = correctionFor(task, answer.seconds.offset);
  // The rules must beat the model with its correction, or any drift would hand them the lead.
  const corrected = adjusted(answer.seconds, { shift: correction });
  // The pinned method is kept as published.
  const rules = askRules(quantileOf(corrected, 0.5), context, model.summary.machines ? latest : []);
  const situation = {
    answer,
    trainedOnRuns: model.summary.trainedOnRuns,
    task,
    speeds,
    correction,
    rules,
    workflowRules,
    runVariance,
  };
  return {
    answer,
    seconds: capped(afterSteps(answer.seconds, DURATION_STEPS, situation), "seconds"),
    memoryBytes() {
      const peak = answer.peakMemoryBytes();
      return peak && capped(afterSteps(peak, COMMON_STEPS, situation), "memoryBytes");
    },
    rules,
    lastRunSeconds,
  };
}

/** What is said at a task's start, for its end to be judged by. */
export function expectationOf(given: Case, assessment: Assessment): { predicted: Quantiles; expectation: Expectation } {
  const { seconds, rules, lastRunSeconds } = assessment;
  for (const name in rules) rules[name as "model"] = rounded(rules[name as "model"]);
  return {
    predicted: withinLimit(quantilesOf(distributionOf(seconds)), given),
    expectation: { lastRunSeconds, rules },
  };
}

/** A task is killed at its limit, and so cannot take longer, unless its runs show that the limit is not enforced. */
export function withinLimit(quantiles: Quantiles, { spec, task }: Pick<Case, "spec" | "task">): Quantiles {
  const limit = spec.limits?.seconds;
  if (!limit || quantiles.p95 <= limit || task.outlivesLimit) return quantiles;
  return { p05: Math.min(limit, quantiles.p05), p50: Math.min(limit, quantiles.p50), p95: limit };
}
