import { fitForest, type Table } from "@runcast/learners";
import { clamp, median, robustDeviation } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { minRuns, maxDepth, significance, minStep, minNoise } = PARAMETERS.regimes;

export interface Regimes {
  /** The first row of each stretch over which the task behaved one way. */
  starts: number[];
  /** For each row, what to add on the log scale to make it look like the latest stretch. */
  shifts: Float64Array;
  /** What the features leave unexplained, with each stretch's level taken out. */
  remainders: Float64Array;
}

export interface RegimeOptions {
  seed: number;
  /** Whether the drift policy has seen a change. */
  isSuspect?: boolean;
  runningCount?: number;
}

/** Finds steps over time in what a trend left unexplained. The rows are in time order. */
export function findRegimes(table: Table, trendResiduals: Float64Array, options: RegimeOptions): Regimes {
  const { seed, isSuspect, runningCount = 0 } = options;
  let residuals = trendResiduals;
  let steps = stepsIn(residuals);
  if (steps.length > 0 || isSuspect) {
    // Runs sorted by an input look like a step to a trend that misses a bend. A forest sees through that.
    const { outOfBag } = fitForest(table, residuals, { seed, ...PARAMETERS.regimes.forest });
    const unexplained = residuals.map((residual, row) => residual - (outOfBag![row]! || 0));
    if (robustDeviation(unexplained) < robustDeviation(residuals)) steps = stepsIn((residuals = unexplained));
  }
  // While most of a batch is still running, those that have ended are just its shortest.
  const starts = [0, ...steps.filter((at) => residuals.length - at > runningCount / 2)];
  const levels = new Float64Array(residuals.length);
  starts.forEach((start, index) => {
    levels.fill(median(residuals.subarray(start, starts[index + 1])), start);
  });
  return {
    starts,
    shifts: levels.map((level) => levels.at(-1)! - level),
    remainders: residuals.map((residual, row) => residual - levels[row]!),
  };
}

/** The rows at which the level steps, by binary segmentation. */
function stepsIn(residuals: Float64Array, depth: number = maxDepth): number[] {
  const at = depth > 0 ? strongestStep(residuals) : undefined;
  if (at === undefined) return [];
  const later = stepsIn(residuals.subarray(at), depth - 1).map((step) => at + step);
  return [...stepsIn(residuals.subarray(0, at), depth - 1), at, ...later];
}

function strongestStep(residuals: Float64Array): number | undefined {
  const count = residuals.length;
  if (count < 2 * minRuns) return undefined;
  const centre = median(residuals);
  const jumps = residuals.subarray(1).map((residual, row) => residual - residuals[row]!);
  const noise = Math.max(minNoise, robustDeviation(jumps) / Math.SQRT2);
  const totals = new Float64Array(count + 1);
  for (let row = 0; row < count; row++)
    totals[row + 1] = totals[row]! + clamp((residuals[row]! - centre) / noise, -4, 4);

  const meanOver = (from: number, to: number) => (totals[to]! - totals[from]!) / (to - from);
  const gapAt = (at: number) => Math.abs(meanOver(at, count) - meanOver(0, at));
  const strengthAt = (at: number) => gapAt(at) / Math.sqrt(1 / at + 1 / (count - at));
  let best = 1;
  for (let at = 2; at < count; at++) if (strengthAt(at) > strengthAt(best)) best = at;
  const width = Math.min(best, count - best);
  if (width < minRuns || strengthAt(best) < significance) return undefined;
  if (Math.abs(median(residuals.subarray(best)) - median(residuals.subarray(0, best))) < minStep) return undefined;

  // Real histories have bursts that pass. A step must stand out from those on its longer side.
  const [from, to] = best > count - best ? [0, best] : [best, count];
  const span = Math.max(1, Math.min(width, Math.floor((to - from) / 4)));
  let squares = 0;
  for (let at = from; at + span <= to; at++) squares += (meanOver(at, at + span) - meanOver(from, to)) ** 2;
  const burstiness = Math.sqrt(((squares / (to - from - span + 1)) * span) / width);
  return gapAt(best) >= significance * burstiness ? best : undefined;
}
