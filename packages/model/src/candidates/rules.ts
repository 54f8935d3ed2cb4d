import { REPEAT_FEATURE } from "../context/own-history.ts";
import { SCALED_FEATURE } from "../context/run-slowness.ts";
import type { Context } from "../features/features.ts";
import { clamp, mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const P = PARAMETERS.rules;

/** Gives seconds, from the context and from the latest durations, oldest first. */
type Rule = (context: Context, latest: readonly number[]) => number | undefined;

/**
 * Simple rules that need no training. A model's own validation cannot show that the world has moved on, so they compete
 * with it run by run, on predictions made in advance. To add one, add a line.
 */
const RULES = {
  "last-run": (_, latest) => latest.at(-1),
  "mean-of-10": (_, latest) => mean(latest.slice(-10)),
  "moving-average": (_, latest) => latest.slice(-10).reduce((average, seconds) => (average + seconds) / 2),
  "same-input": (context) => context[REPEAT_FEATURE],
  "run-slowness": (context) => context[SCALED_FEATURE],
} satisfies Record<string, Rule>;

type RuleName = keyof typeof RULES;
const RULE_NAMES = Object.keys(RULES) as RuleName[];

/** Seconds, by the model and by each rule that had an answer. */
export type RuleAnswers = { model: number } & Partial<Record<RuleName, number>>;

/** Sums over the latest runs, which fade. Plain JSON. */
export interface RuleRecord {
  runs: number;
  /** Of the predictions that were given. */
  errorSeconds: number;
  /** For each rule: how often it had an answer, and how much closer it came than the model. */
  trials: Partial<Record<RuleName, { runs: number; gainSeconds: number }>>;
}

export const newRuleRecord = (): RuleRecord => ({ runs: 0, errorSeconds: 0, trials: {} });

export function askRules(model: number, context: Context, latest: readonly number[]): RuleAnswers {
  const answers: RuleAnswers = { model };
  for (const name of latest.length > 0 ? RULE_NAMES : []) {
    const seconds = RULES[name](context, latest);
    if (seconds !== undefined) answers[name] = seconds;
  }
  return answers;
}

export function learnRules(record: RuleRecord, answers: RuleAnswers, predicted: number, actual: number): void {
  const modelError = Math.abs(answers.model - actual);
  const error = Math.abs(predicted - actual);
  // One wild run, which everything missed alike, must not drown the record.
  const most = record.runs > P.settledRuns ? (P.wildErrors * record.errorSeconds) / record.runs : Infinity;
  for (const name of RULE_NAMES) {
    const trial = (record.trials[name] ??= { runs: 0, gainSeconds: 0 });
    trial.runs = P.fade * trial.runs + Number(answers[name] !== undefined);
    trial.gainSeconds = P.fade * trial.gainSeconds + modelError - Math.abs((answers[name] ?? answers.model) - actual);
  }
  record.errorSeconds = P.fade * record.errorSeconds + Math.min(error, most || error);
  record.runs = P.fade * record.runs + 1;
}

/**
 * How far the rules move the model's answer on the log scale, by exponential weights. A task type goes by its own
 * record, and by its workflow's while that is short.
 */
export function shiftByRules(
  answers: RuleAnswers,
  offset: number,
  own: RuleRecord,
  workflow: RuleRecord,
  validationRae = 0,
): number {
  const leadIn = ({ trials, errorSeconds }: RuleRecord, name: RuleName) =>
    (trials[name]?.gainSeconds ?? 0) / (errorSeconds + 1e-9);
  let [total, shift] = [1, 0];
  for (const name of RULE_NAMES) {
    const seconds = answers[name];
    const tried = (own.trials[name]?.runs ?? 0) + (workflow.trials[name]?.runs ?? 0);
    if (seconds === undefined || tried < P.minTrials) continue;
    const evidence =
      leadIn(own, name) * Math.sqrt(own.runs) +
      leadIn(workflow, name) * P.workflowWeight * Math.min(1, workflow.runs / P.workflowRuns);
    const weight = Math.exp(
      Math.min(30, P.eagerness * evidence - P.handicap * Math.max(P.leastHandicap, 1 - validationRae)),
    );
    total += weight;
    shift += weight * clamp(Math.log((seconds + offset) / (answers.model + offset)), -P.maxShift, P.maxShift);
  }
  return shift / total;
}
