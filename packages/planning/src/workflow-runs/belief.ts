import type { Quantiles } from "@runcast/contract";

/** The logit of 0.95. */
export const LOGIT_95 = Math.log(19);
/** Of a task about its like in an earlier run. An overdue task is given as much for each factor of e that it is over. */
export const TASK_SPREAD = 0.2;
/** On the log scale, a difference of this size between two runs is as likely to be noise as not. */
export const NOISE = 0.3;

/**
 * A log-logistic distribution of seconds: its 90% interval reaches a factor of 19^spread from the median. Its tail is
 * heavy, as that of durations is, and what is left of it after some time has a closed form.
 */
export interface Belief {
  median: number;
  spread: number;
}

export function beliefOf({ p05, p50, p95 }: Quantiles, overhead = 0): Belief {
  return { median: p50 + overhead, spread: (Math.log1p(p95 + overhead) - Math.log1p(p05 + overhead)) / (2 * LOGIT_95) };
}

/** The time left for something of which only its age is known. */
export const asLongAgain = (elapsed: number): Belief => ({ median: elapsed, spread: 1 });

export function quantileOf({ median, spread }: Belief, level: number): number {
  return median * (level / (1 - level)) ** spread;
}

/** A quantile of the time left after `elapsed`. The further it is overdue, the less the belief is trusted. */
export function timeLeft(belief: Belief, elapsed: number, level: number): number {
  if (elapsed === 0) return quantileOf(belief, level);
  const overdue = Math.log(elapsed / belief.median);
  const spread = Math.max(belief.spread, Math.min(1, TASK_SPREAD * overdue), Number.EPSILON);
  const oddsOfGoingOn = Math.exp(-overdue / spread);
  if (oddsOfGoingOn === Infinity) return Math.max(0, quantileOf(belief, level) - elapsed);
  return elapsed * (((1 + oddsOfGoingOn * level) / (1 - level)) ** spread - 1);
}

/** Of a difference on the log scale. One that is small beside `noise` is mostly noise, and a large one is believed. */
export function believed(difference: number, noise = NOISE): number {
  return difference ** 3 / (difference ** 2 + noise ** 2);
}
