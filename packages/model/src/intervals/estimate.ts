import type { Quantiles } from "@runcast/contract";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import { clamp, Z_95 } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { type Calibration, scoreAt, UNINFORMED } from "./calibration.ts";

/** A calibrated belief about a duration or an amount. */
export interface Distribution {
  /** Never negative, and never falls as `level` rises. */
  quantile(level: number): number;
}

/** A distribution on a model's log scale. */
export interface Estimate {
  offset: number;
  centre: number;
  /** What one unit of the calibration is worth, below and above the centre. */
  below: number;
  above: number;
  calibration: Calibration;
}

/** Past this level the calibration rests on no observed error. */
const LAST_KNOWN_LEVEL = 0.999;

function logQuantile({ centre, below, above, calibration }: Estimate, level: number): number {
  const score = scoreAt(calibration, level);
  return centre + score * (score < 0 ? below : above);
}

export function quantileOf(estimate: Estimate, level: number): number {
  return fromLog(logQuantile(estimate, level), estimate.offset);
}

/** The error's deviation on one side, as implied by the 90% interval. */
export function deviationOf(estimate: Estimate, side: "below" | "above"): number {
  return Math.abs(logQuantile(estimate, side === "below" ? 0.05 : 0.95) - estimate.centre) / Z_95;
}

export interface Adjustment {
  /** Moves the centre, on the log scale. */
  shift?: number;
  /** Multiplies the spread. */
  widening?: number;
  /** The deviation of a further, independent error. */
  doubt?: number;
}

export function adjusted(estimate: Estimate, { shift = 0, widening = 1, doubt = 0 }: Adjustment): Estimate {
  const { offset } = estimate;
  const centre = estimate.centre + shift;
  const below = estimate.below * widening;
  const above = estimate.above * widening;
  if (doubt === 0) return { offset, centre, below, above, calibration: estimate.calibration };
  // A side on which no error was ever seen has no shape to stretch, so the doubt is added level by level.
  const calibration = estimate.calibration.map((score, index) => {
    const other = doubt * UNINFORMED[index]!;
    return Math.sign(other) * Math.sqrt((score * (score < 0 ? below : above)) ** 2 + other ** 2);
  });
  return { offset, centre, below: 1, above: 1, calibration };
}

/** Widens the 90% interval, where needed, to reach from `low` to `high` on the log scale. The centre stays. */
export function reaching(estimate: Estimate, low: number, high: number): Estimate {
  const { offset, centre, below, above } = estimate;
  const calibration = estimate.calibration.map((score, index) => {
    const share = clamp(UNINFORMED[index]! / Z_95, -1, 1);
    return share < 0
      ? Math.min(score * below, share * (centre - low))
      : Math.max(score * above, share * (high - centre));
  });
  return { offset, centre, below: 1, above: 1, calibration };
}

export function distributionOf(estimate: Estimate): Distribution {
  return { quantile: (level) => quantileOf(estimate, level) };
}

/** The total duration, given that the task has already run for `elapsedSeconds`. */
export function survivorDistribution(estimate: Estimate, elapsedSeconds: number): Distribution {
  const elapsedLog = toLog(elapsedSeconds, estimate.offset);
  const passed = Math.min(LAST_KNOWN_LEVEL, chanceWithin(distributionOf(estimate), elapsedSeconds));
  const overrunScale = Math.max(PARAMETERS.intervals.minOverrunDeviation, deviationOf(estimate, "above"));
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
