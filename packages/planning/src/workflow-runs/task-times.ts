import type { Quantiles } from "@runcast/contract";
import { clamp, mean, sortedQuantile, sum, Z_95 } from "@runcast/model";
import type { ObservedStage, OpenSpan } from "./observed.ts";
import { lengthOf, type Span, type Stage } from "./shape.ts";

/** Differences of about a second are an engine's polling, and no change of pace. */
const NOISE_SECONDS = 1;
/** On the log scale: how much the same task differs between two runs. */
const RERUN_DEVIATION = 0.15;
const MAX_DEVIATION = 1;
/** The deviation of the standard logistic distribution. */
const LOGISTIC_DEVIATION = Math.PI / Math.sqrt(3);
const MAX_SAMPLE = 256;
/** On the log scale. A task that hangs counts as no more than this against the rest of its stage. */
const MAX_SURPRISE = 1;
/** A deviation that is only assumed counts as this many finished tasks. */
const PRIOR_TASKS = 3;

export const logOf = (seconds: number) => Math.log(seconds + NOISE_SECONDS);
const secondsOf = (log: number) => Math.max(0, Math.exp(log) - NOISE_SECONDS);

/** A score with deviation 1. The logistic's tails are a little heavier than the normal's, as those of errors are. */
export function scoreAt(level: number): number {
  return Math.log(level / (1 - level)) / LOGISTIC_DEVIATION;
}

/** A belief about how long something takes: a log-logistic distribution. */
export interface Expectation {
  seconds: number;
  /** On the log scale. */
  deviation: number;
}

/** A stage's started tasks, each beside its like in an earlier run. */
export interface Pairing {
  /** What each task would take at the earlier run's pace. */
  usualSeconds: Map<Span, number>;
  /** On the log scale: how much slower the tasks are than that, and by how much they scatter. */
  slowness: number;
  deviation: number;
}

/**
 * A task's like is the one on the same subject, or the one at the same place in the order of starts, whichever has
 * fitted the finished tasks better. The first suits tasks whose time lies in their data, the second those whose time
 * depends on what runs beside them. `tasks` is how many the stage will have, and `prior` its slowness if it had none.
 */
export function pairTasks(seen: ObservedStage, stage: Stage, tasks: number, elapsed: number, prior: number): Pairing {
  const started = seen.finished.concat(seen.running).sort((a, b) => a.start - b.start);
  const [low, typical, high] = [0.05, 0.5, 0.95].map((level) => logOf(sortedQuantile(stage.seconds, level)));
  const spread = Math.hypot(RERUN_DEVIATION, (high! - low!) / (2 * Z_95));
  const fitOf = (likes: number[], priorDeviation: number) => {
    const seconds = new Map(started.map((span, rank) => [span, likes[rank]!]));
    return { seconds, deviation: deviationOf(seen.finished, seconds, priorDeviation) };
  };
  const { secondsByStart, bySubject } = stage;
  const atPlace = started.map((_, rank) => secondsByStart[Math.floor(((rank + 0.5) / tasks) * secondsByStart.length)]!);
  const onSubject = started.flatMap(({ subject }) => (subject && bySubject.get(subject)?.seconds) || []);
  const fits = [fitOf(atPlace, spread)];
  if (onSubject.length === started.length) fits.unshift(fitOf(onSubject, RERUN_DEVIATION));
  const best = fits.reduce((a, b) => (b.deviation < a.deviation ? b : a));

  // The worse the likes fit, the more each is drawn towards the stage's median.
  const trust = Math.max(0, 1 - 0.75 * (best.deviation / spread) ** 2);
  const drawn = (seconds: number) => secondsOf(typical! + trust * (logOf(seconds) - typical!));
  const usualSeconds = new Map(Array.from(best.seconds, ([span, seconds]) => [span, drawn(seconds)]));
  const deviation = Math.min(best.deviation, spread);
  return { usualSeconds, deviation, slowness: slownessOf(usualSeconds, elapsed, prior, deviation) };
}

function deviationOf(finished: Span[], usualSeconds: Map<Span, number>, prior: number): number {
  const errors = finished.map((span) => logOf(lengthOf(span)) - logOf(usualSeconds.get(span)!));
  const centre = mean(errors);
  const squares = sum(errors.map((error) => Math.min(MAX_SURPRISE, Math.abs(error - centre)) ** 2));
  return Math.sqrt((squares + PRIOR_TASKS * prior ** 2) / (Math.max(0, errors.length - 1) + PRIOR_TASKS));
}

/** The first tasks to end are the quick ones, so their likes are cut off at the same ages before they are compared. */
function slownessOf(usualSeconds: Map<Span, number>, elapsed: number, prior: number, deviation: number): number {
  const stride = Math.ceil(usualSeconds.size / MAX_SAMPLE);
  const tasks = [...usualSeconds]
    .filter((_, at) => at % stride === 0)
    .map(([span, usual]) => ({ actual: logOf(lengthOf(span)), age: logOf(elapsed - span.start), usual: logOf(usual) }));
  // Erratic tasks err together, so even many of them move the slowness only part of the way from the prior.
  const priorWeight = 1 + tasks.length * (2 * deviation) ** 2;
  const surplusAt = (slowness: number) => {
    const surprises = tasks.map(({ actual, age, usual }) => actual - Math.min(age, usual + slowness));
    return (
      sum(surprises.map((surprise) => clamp(surprise, -MAX_SURPRISE, MAX_SURPRISE))) + priorWeight * (prior - slowness)
    );
  };
  let [low, high] = [prior - 4, prior + 4];
  while (high - low > 0.002) {
    const middle = (low + high) / 2;
    if (surplusAt(middle) > 0) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** The task's own model knows its inputs, so it is believed where it rules out a duration as short as the like's. */
export function expectationOf(span: OpenSpan, { usualSeconds, slowness, deviation }: Pairing): Expectation {
  const seconds = secondsOf(logOf(usualSeconds.get(span)!) + slowness);
  const predicted = span.attempt?.predicted;
  return predicted && seconds < predicted.p05 ? fromQuantiles(predicted) : { seconds, deviation };
}

/** For a task of a type that the earlier run lacks. If nothing at all is known of it, it may well be half done. */
export function expectationOfNew(span: OpenSpan, finished: Span[]): Expectation {
  if (span.attempt?.predicted) return fromQuantiles(span.attempt.predicted);
  if (finished.length === 0) return { seconds: lengthOf(span), deviation: MAX_DEVIATION };
  return { seconds: mean(finished.slice(-MAX_SAMPLE).map(lengthOf)), deviation: MAX_DEVIATION / 2 };
}

function fromQuantiles({ p05, p50, p95 }: Quantiles): Expectation {
  return { seconds: p50, deviation: Math.max(RERUN_DEVIATION, (logOf(p95) - logOf(p05)) / (2 * Z_95)) };
}

/** The time left at a quantile's level. The further something is overdue, the less its expectation is believed. */
export function timeLeft({ seconds, deviation }: Expectation, elapsed: number, level: number): number {
  const overdue = logOf(elapsed) - logOf(seconds);
  const scale = Math.min(Math.max(overdue / 2, deviation), MAX_DEVIATION) / LOGISTIC_DEVIATION;
  const odds = (1 + Math.exp(overdue / scale)) / (1 - level) - 1;
  return Math.max(0, (seconds + NOISE_SECONDS) * odds ** scale - NOISE_SECONDS - elapsed);
}
