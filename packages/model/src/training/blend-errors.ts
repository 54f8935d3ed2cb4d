import { type Calibration, calibrate, scoreAt } from "../intervals/calibration.ts";
import { ascending, largestOf, mean, median } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { errorBeyond, errorLawOf } from "./lower-bounds.ts";

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** How a blend did on one run that it was not fitted to, on the log scale. */
export interface HeldOutError {
  error: number;
  /** Then the error is the least that it can turn out to be. */
  isLowerBound: boolean;
  /** The spread that the forests claimed. */
  below: number;
  above: number;
}

export interface BlendErrors {
  /** Added to every answer. */
  bias: number;
  /** Added to the forests' spread, so that no run is claimed to be certain. */
  spreadFloor: number;
  /** The most that is claimed on each side: a wide claim times a wide calibration could be anything. */
  spreadCaps: { below: number; above: number };
  calibration: Calibration;
}

export function learnFromErrors(rows: readonly HeldOutError[]): BlendErrors {
  const boundedShare = mean(rows.map(({ isLowerBound }) => Number(isLowerBound)));
  const completed = boundedShare > 0 ? completeLowerBounds(rows) : rows;
  const correction = Math.min(1, boundedShare / PARAMETERS.lowerBounds.fullCorrectionShare);
  const bias = correction * median(completed.map(({ error }) => error));
  const errors = completed.map(({ error }) => error - bias);
  const spreadFloor = 1e-4 + 0.3 * mean(errors.map((error) => Math.min(1, Math.abs(error))));
  const calibration = calibrate(
    errors.map((error, row) => error / (spreadFloor + completed[row]![error < 0 ? "below" : "above"])),
  );
  const worstError = largestOf(errors.map(Math.abs), spreadFloor);
  const capAt = (level: number) => (1.5 * worstError) / Math.max(0.1, Math.abs(scoreAt(calibration, level)));
  return { bias, spreadFloor, spreadCaps: { below: capAt(0.05), above: capAt(0.95) }, calibration };
}

/**
 * Efron's form of the Kaplan-Meier estimate: each lower bound takes the error of a run that got further. Past the last
 * few errors seen in full, which are too thin a guide, it is drawn from the fitted law.
 */
function completeLowerBounds(rows: readonly HeldOutError[]): HeldOutError[] {
  const law = errorLawOf(
    rows.map(({ error }) => error),
    rows.map(({ isLowerBound }) => isLowerBound),
  );
  const seen = ascending(rows.flatMap(({ error, isLowerBound }) => (isLowerBound ? [] : error)));
  const guideEnd = seen[Math.max(0, seen.length - 4)] ?? -Infinity;
  const larger: number[] = [];
  return rows
    .toSorted((a, b) => b.error - a.error)
    .map((row, rank) => {
      const draw = ((rank + 1) * GOLDEN_RATIO) % 1;
      const taken = row.error < guideEnd ? larger[Math.floor(draw * larger.length)] : undefined;
      const error = row.isLowerBound ? (taken ?? errorBeyond(law, row.error, draw)) : row.error;
      larger.push(error);
      return { ...row, error };
    });
}
