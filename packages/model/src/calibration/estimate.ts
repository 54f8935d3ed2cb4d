import type { Quantiles } from "@runcast/contract";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import type { Widening } from "./conformal.ts";
import { type Calibration, logitOf, scoreAt, standardScore } from "./scores.ts";

/** A calibrated belief about a duration or an amount. */
export interface Distribution {
  /** Never negative, and never falls as `level` rises. */
  quantile(level: number): number;
}

/** A distribution of log(value + offset). */
export interface Estimate {
  offset: number;
  centre: number;
  /** What one unit of the calibration is worth, below and above the centre. */
  below: number;
  above: number;
  calibration: Calibration;
  /** The variance of a further error that the calibration has not seen, such as that of a missing input. */
  doubt: number;
  /** How far above the centre the longest run lies, and among how many. Absent where that is unknown. */
  longest?: { distance: number; runs: number };
  /** The conformal step, which comes last. */
  widening?: Widening;
}

export type Side = "below" | "above";

const LOGIT_95 = logitOf(0.95);
/** The standard score of the 95th percentile, which turns a 90% interval into a deviation. */
export const SCORE_95 = standardScore(LOGIT_95);
/** Past this level the calibration rests on no observed error. */
const LAST_KNOWN_LEVEL = 0.999;
/** However short the runs so far, the tail may reach this far above the median. */
const LEAST_TAIL = Math.log(4);
/** Whatever is known about a task that has outrun its history, it may well need this much longer. */
const LEAST_OVERRUN_DEVIATION = 0.25;

/** The deviation of the calibrated errors on one side, as implied by the 90% interval. */
function calibratedDeviation(estimate: Estimate, side: Side): number {
  return Math.abs(estimate[side] * scoreAt(estimate.calibration, side === "below" ? -LOGIT_95 : LOGIT_95)) / SCORE_95;
}

/** The same with the doubt, which adds as an independent error does. */
export function deviationOf(estimate: Estimate, side: Side): number {
  return Math.sqrt(calibratedDeviation(estimate, side) ** 2 + estimate.doubt);
}

function logQuantile(estimate: Estimate, level: number): number {
  const { centre, calibration, doubt, longest } = estimate;
  if (level === 0.5) return centre;
  const logit = logitOf(level);
  const side = logit < 0 ? "below" : "above";
  let distance = estimate[side] * scoreAt(calibration, logit);
  // A rare error times a wide spread can come out at centuries. One run in n + 1 passes the longest of n, so beyond
  // that the tail is held under a Pareto tail of index 2.
  if (longest && distance > LEAST_TAIL) {
    const ceiling = longest.distance + Math.max(0, logit - Math.log(longest.runs)) / 2;
    distance = Math.min(distance, Math.max(LEAST_TAIL, ceiling));
  }
  // Doubt is added and not multiplied, so a history of two kinds of run keeps its shape.
  if (doubt > 0) distance += standardScore(logit) * (deviationOf(estimate, side) - calibratedDeviation(estimate, side));
  return centre + distance * (estimate.widening?.[logit < 0 ? 0 : 1] ?? 1);
}

export function quantileOf(estimate: Estimate, level: number): number {
  return fromLog(logQuantile(estimate, level), estimate.offset);
}

/** Moves the centre, and adds a variance to the doubt. */
export function adjusted(estimate: Estimate, shift: number, doubt = 0): Estimate {
  return {
    offset: estimate.offset,
    centre: estimate.centre + shift,
    below: estimate.below,
    above: estimate.above,
    calibration: estimate.calibration,
    doubt: estimate.doubt + doubt,
    longest: estimate.longest,
    widening: estimate.widening,
  };
}

export function distributionOf(estimate: Estimate): Distribution {
  return { quantile: (level) => quantileOf(estimate, level) };
}

/** The total duration, given that the task has already run for `elapsedSeconds`. */
export function survivorDistribution(estimate: Estimate, elapsedSeconds: number): Distribution {
  const elapsedLog = toLog(elapsedSeconds, estimate.offset);
  const passed = Math.min(LAST_KNOWN_LEVEL, chanceWithin(distributionOf(estimate), elapsedSeconds));
  const overrunScale = Math.max(LEAST_OVERRUN_DEVIATION, deviationOf(estimate, "above"));
  return {
    quantile(level) {
      const overall = passed + (1 - passed) * level;
      // Beyond everything seen, the overrun is taken to be memoryless on the log scale.
      const beyond = -Math.log(Math.max(1e-12, 1 - overall) / (1 - LAST_KNOWN_LEVEL));
      const known = Math.max(elapsedLog, logQuantile(estimate, Math.min(overall, LAST_KNOWN_LEVEL)));
      return Math.max(elapsedSeconds, fromLog(known + Math.max(0, beyond) * overrunScale, estimate.offset));
    },
  };
}

/** The chance of at most `bound`. */
export function chanceWithin(distribution: Distribution, bound: number): number {
  let low = 0;
  let high = 1;
  for (let step = 0; step < 24; step++) {
    const middle = (low + high) / 2;
    if (rounded(distribution.quantile(middle)) <= bound) low = middle;
    else high = middle;
  }
  return low;
}

export function quantilesOf(distribution: Distribution): Quantiles {
  const at = (level: number) => rounded(distribution.quantile(level));
  return { p05: at(0.05), p50: at(0.5), p95: at(0.95) };
}

const POWERS_OF_TEN = Array.from({ length: 18 }, (_, power) => 10 ** power);

/** To six significant digits: more would only be noise in every reply and stored run. */
export function rounded(value: number): number {
  if (!(value > 1e-12)) return 0;
  const scale = POWERS_OF_TEN[Math.max(0, 5 - Math.floor(Math.log10(value)))]!;
  return Math.round(value * scale) / scale;
}
