import { largestOf, mean, median } from "../numbers/statistics.ts";
import { errorBeyond, errorLawOf } from "./error-law.ts";
import { type Calibration, calibrate, logitOf, scoreAt } from "./scores.ts";

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** How an estimator did on one run that it was not fitted to, on the log scale. */
export interface HeldOutError {
  error: number;
  /** Then the error is the least that it can turn out to be. */
  isLowerBound: boolean;
  /** The spread that the forest claimed. */
  below: number;
  above: number;
}

export interface HeldOutErrors {
  /** Added to every answer. */
  bias: number;
  /** Added to the forest's spread, so that no run is claimed to be certain. */
  spreadFloor: number;
  /** The most that is claimed on each side: a wide claim times a wide calibration could be anything. */
  spreadCaps: { below: number; above: number };
  calibration: Calibration;
}

export function learnFromErrors(rows: readonly HeldOutError[], isCensored: boolean): HeldOutErrors {
  const completed = rows.some(({ isLowerBound }) => isLowerBound)
    ? completeLowerBounds(rows)
    : rows.map(({ error }) => error);
  // Where many runs time out, one round of guessing at their durations does not get far enough.
  const bias = isCensored ? median(completed) : 0;
  const errors = completed.map((error) => error - bias);
  const spreadFloor = 1e-4 + 0.3 * mean(errors.map((error) => Math.min(1, Math.abs(error))));
  const calibration = calibrate(
    errors.map((error, row) => error / (spreadFloor + rows[row]![error < 0 ? "below" : "above"])),
  );
  const worstError = largestOf(errors.map(Math.abs), spreadFloor);
  const capAt = (level: number) => (1.5 * worstError) / Math.max(0.1, Math.abs(scoreAt(calibration, logitOf(level))));
  return { bias, spreadFloor, spreadCaps: { below: capAt(0.05), above: capAt(0.95) }, calibration };
}

/** Each lower bound takes an error from the fitted law beyond it, at levels that are spread evenly. */
function completeLowerBounds(rows: readonly HeldOutError[]): number[] {
  const law = errorLawOf(
    rows.map(({ error }) => error),
    rows.map(({ isLowerBound }) => isLowerBound),
  );
  return rows.map(({ error, isLowerBound }, row) =>
    isLowerBound
      ? errorBeyond(law, Math.max(error, law.centre - 20 * law.scale), ((row + 1) * GOLDEN_RATIO) % 1)
      : error,
  );
}
