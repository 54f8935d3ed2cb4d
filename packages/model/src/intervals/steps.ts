import { type RuleAnswers, type RuleRecord, shiftByRules } from "../candidates/rules.ts";
import { suspicionOf } from "../drift/evidence.ts";
import type { SpeedCorrection } from "../machines/speeds.ts";
import { toLog } from "../numbers/log-scale.ts";
import { PARAMETERS } from "../parameters.ts";
import { isCensored, type TaskState } from "../state/task-state.ts";
import type { Answer } from "../training/task-model.ts";
import { LOGITS } from "./calibration.ts";
import { type Adjustment, adjusted, deviationOf, type Estimate, quantileOf } from "./estimate.ts";

const P = PARAMETERS.intervals;

/** What is known about a model's answer that the model itself does not know. */
export interface Situation {
  answer: Answer;
  trainedOnRuns: number;
  task: TaskState;
  speeds: SpeedCorrection;
  /** How much its workflow run's slowness may differ, where none of that run's tasks has finished. */
  runVariance: number;
  /** The shift that makes up for the model's latest errors. */
  correction: number;
  rules: RuleAnswers;
  workflowRules: RuleRecord;
}

type Step = (situation: Situation) => Adjustment;

/** The steps that apply to memory as they do to time. */
export const COMMON_STEPS: Record<string, Step> = {
  /** The request has something that no run had. */
  unfamiliar({ answer }) {
    if (answer.warnings.length === 0) return {};
    const codes = new Set(answer.warnings.map(({ code }) => code));
    return { doubt: Math.hypot(...Array.from(codes, (code) => P.warningDoubt[code])) };
  },
  /** Held-out errors on a short history flatter it. */
  shortHistory: ({ trainedOnRuns }) => ({ widening: 1 + P.shortHistoryRuns / trainedOnRuns }),
};

/** From a model's duration to the one that is served. */
export const DURATION_STEPS: Record<string, Step> = {
  ...COMMON_STEPS,
  /** Other task types know this machine better. */
  machineSpeed: ({ speeds }) => speeds,
  /** The model is behind the times: it has begun to miss one way, or a simple rule has lately done better. */
  latestRuns({ answer: { seconds }, task, correction, rules, workflowRules }) {
    if (isCensored(task)) return {};
    const shift =
      correction + shiftByRules(rules, seconds.offset, task.rules, workflowRules, task.model?.validationRae);
    return { shift, doubt: P.correctionDoubt * shift };
  },
  /** Tasks of one workflow run share its good or bad day, so held-out errors hide how little is known at its start. */
  newRun({ answer: { seconds }, runVariance }) {
    return { doubt: runVariance && Math.sqrt(Math.max(0, runVariance - deviationOf(seconds, "above") ** 2 / 2)) };
  },
  /** Too many, or too few, of the latest runs fell outside their intervals. */
  coverageFeedback: ({ task }) => ({ widening: Math.exp(task.logWidening) }),
  /** Errors are building up towards an alarm, or there has just been one. */
  drift({ task: { drift, samples } }) {
    const afterAlarm = drift.latest ? 1 / (1 + (samples - drift.latest.alarmAt) / P.alarmHalvingRuns) : 0;
    const suspicion = Math.max(suspicionOf(drift.evidence)?.strength ?? 0, afterAlarm);
    return { widening: 1 + Math.max(0, suspicion - P.usualSuspicion) };
  },
};

/** Shifts add up, widenings multiply, and doubts add as independent errors do. */
export function afterSteps(estimate: Estimate, steps: Record<string, Step>, situation: Situation): Estimate {
  let [shift, widening, variance] = [0, 1, 0];
  for (const name in steps) {
    const step = steps[name]!(situation);
    shift += step.shift ?? 0;
    widening *= step.widening ?? 1;
    variance += (step.doubt ?? 0) ** 2;
  }
  return adjusted(estimate, { shift, widening, doubt: Math.sqrt(variance) });
}

/**
 * A far quantile is a rare error times a spread, on the log scale, and can come out at centuries. Whatever the model,
 * one run in n + 1 passes the largest of n, so beyond that the tail is held under a Pareto tail of index 2.
 */
export function withPlausibleTail(estimate: Estimate, largest: number, runs: number): Estimate {
  const { minRuns, medianFactor, largestFactor } = P.tail;
  if (runs < minRuns) return estimate;
  const { offset, centre, above } = estimate;
  const least = medianFactor * quantileOf(estimate, 0.5);
  if (quantileOf(estimate, 0.999) <= least) return estimate;
  const calibration = estimate.calibration.map((score, index) => {
    if (score <= 0) return score;
    const ceiling = Math.max(least, largest * Math.max(largestFactor, Math.sqrt(Math.exp(LOGITS[index]!) / runs)));
    return Math.min(score, (toLog(ceiling, offset) - centre) / above);
  });
  return { ...estimate, calibration };
}
