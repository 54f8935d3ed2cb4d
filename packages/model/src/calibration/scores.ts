import { ascending, clamp, mean, sortedQuantile } from "../numbers/statistics.ts";

/** The levels at which quantiles are kept run from about 0.1% to 99.9%, in equal steps of their logit. */
const LOGIT_STEP = 0.5;
const LOGITS = Array.from({ length: 29 }, (_, index) => (index - 14) * LOGIT_STEP);
/** Fewer errors than this cannot show a skew, so each counts for both signs. */
const MIN_ERRORS_FOR_SKEW = 60;

/** Quantiles of held-out errors, each error in units of the spread that the model claimed for its run. */
export type Calibration = number[];

export function logitOf(level: number): number {
  const bounded = clamp(level, 1e-12, 1 - 1e-12);
  return Math.log(bounded / (1 - bounded));
}

/** The quantile of a logistic distribution with a deviation of 1. */
export const standardScore = (logit: number) => (logit * Math.sqrt(3)) / Math.PI;

/** For when there are no errors to learn from. */
export const UNINFORMED: Calibration = LOGITS.map(standardScore);

/** Conformal ranks where the errors reach, and an exponential tail where they do not. */
export function calibrate(scores: readonly number[]): Calibration {
  const sorted = ascending(scores.length < MIN_ERRORS_FOR_SKEW ? [...scores, ...scores.map((each) => -each)] : scores);
  const count = sorted.length;
  const edgeLogit = Math.log(count);
  const tailSlope = mean(sorted.map(Math.abs));
  return LOGITS.map((logit) => {
    const rank = (count + 1) / (1 + Math.exp(-logit));
    const within = sortedQuantile(sorted, clamp((rank - 1) / Math.max(1, count - 1), 0, 1));
    const score = within + Math.sign(logit) * Math.max(0, Math.abs(logit) - edgeLogit) * tailSlope;
    // The median is the model's own, so neither side may cross it.
    return logit < 0 ? Math.min(0, score) : logit > 0 ? Math.max(0, score) : 0;
  });
}

export function scoreAt(calibration: Calibration, logit: number): number {
  const position = (logit - LOGITS[0]!) / LOGIT_STEP;
  const index = clamp(Math.floor(position), 0, LOGITS.length - 2);
  return calibration[index]! + (position - index) * (calibration[index + 1]! - calibration[index]!);
}
