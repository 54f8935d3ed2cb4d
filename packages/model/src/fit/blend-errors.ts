import { ascending, mean, median } from "../statistics.ts";
import { type Calibration, calibrate, scoreAt } from "./calibration.ts";

/** A task that outlasts all that have finished is expected to go on for this many of their mean deviations. */
const OVERRUN_DEVIATIONS = 2.5;
const MAX_OVERRUN_SCALE = 0.6;
/** From this share of running tasks on, the bias that they reveal is corrected in full. */
const FULL_CORRECTION_SHARE = 0.3;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** How a blend did on one run that it was not fitted to, on the log scale. */
export interface HeldOutError {
  /** For a task still running, the least that it can turn out to be. */
  error: number;
  isRunning: boolean;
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
  const completed = completeRunning(rows);
  const runningShare = mean(rows.map(({ isRunning }) => Number(isRunning)));
  const bias = median(completed.map(({ error }) => error)) * Math.min(1, runningShare / FULL_CORRECTION_SHARE);
  const errors = completed.map(({ error }) => error - bias);
  const spreadFloor = 1e-4 + 0.3 * mean(errors.map((error) => Math.min(1, Math.abs(error))));
  const calibration = calibrate(
    errors.map((error, row) => error / (spreadFloor + completed[row]![error < 0 ? "below" : "above"])),
  );
  const worstError = errors.reduce((worst, error) => Math.max(worst, Math.abs(error)), spreadFloor);
  const capAt = (level: number) => (1.5 * worstError) / Math.max(0.1, Math.abs(scoreAt(calibration, level)));
  return { bias, spreadFloor, spreadCaps: { below: capAt(0.05), above: capAt(0.95) }, calibration };
}

/** Efron's form of the Kaplan-Meier estimate: each running task takes the error of one that got further. */
function completeRunning(rows: readonly HeldOutError[]): HeldOutError[] {
  const finished = rows.filter(({ isRunning }) => !isRunning).map(({ error }) => error);
  const centre = median(finished);
  // The last few finished errors are too thin a guide to what lies past them.
  const guideEnd = ascending(finished).at(-Math.min(4, finished.length))!;
  const overrunScale = Math.min(
    MAX_OVERRUN_SCALE,
    OVERRUN_DEVIATIONS * mean(finished.map((error) => Math.abs(error - centre))),
  );
  const larger: number[] = [];
  return rows
    .toSorted((a, b) => b.error - a.error)
    .map((row, rank) => {
      const draw = ((rank + 1) * GOLDEN_RATIO) % 1;
      const taken = row.error < guideEnd ? larger[Math.floor(draw * larger.length)] : undefined;
      const error = row.isRunning ? (taken ?? row.error - overrunScale * Math.log(draw)) : row.error;
      larger.push(error);
      return { ...row, error };
    });
}
