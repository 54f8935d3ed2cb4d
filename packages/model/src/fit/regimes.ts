import { fitForest } from "@runcast/learners";
import { clamp, median, robustDeviation } from "../statistics.ts";
import { Design } from "./design.ts";
import { type Example, featuresOf } from "./example.ts";
import { chooseOffset, toLog } from "./log-scale.ts";
import { fitTrend } from "./trend.ts";

const MIN_REGIME_RUNS = 4;
const MAX_DEPTH = 3;
/** In standard errors. High, because the best of all positions is tested, at every refit. */
const SIGNIFICANCE = 5.5;
/** A smaller step, on the log scale, is left to the models. */
const MIN_STEP = 0.1;
const MIN_NOISE = 0.02;

/** A stretch of history over which the task behaved one way. */
export interface Regime {
  start: number;
  end: number;
  /** What its values must be multiplied by to look like the latest regime's. */
  factor: number;
}

export interface RegimeAnalysis {
  regimes: Regime[];
  /** What the features leave unexplained, with each regime's level taken out. */
  remainders: Float64Array;
}

/** Finds steps over time in what the features do not explain. `values` are in time order. */
export function findRegimes(
  examples: readonly Example[],
  values: Float64Array,
  seed: number,
  { isSuspect = false, runningCount = 0 } = {},
): RegimeAnalysis {
  const offset = chooseOffset(values);
  const targets = values.map((value, row) => toLog(value, offset) - examples[row]!.slowness);
  const { design, table } = Design.fit(examples.map(featuresOf));
  const { leftOut } = fitTrend(
    { table, terms: design.terms(table), maxTerms: 32 },
    targets,
    new Float64Array(values.length).fill(1),
  );
  let residuals = targets.map((target, row) => target - leftOut[row]!);
  let steps = stepsIn(residuals, MAX_DEPTH);
  if (steps.length > 0 || isSuspect) {
    // Runs sorted by an input look like a step to a trend that misses a bend. A forest sees through that.
    const { outOfBag } = fitForest(table, residuals, { seed, trees: 24, minLeafRows: 5, featureFraction: 0.7 });
    const unexplained = residuals.map((residual, row) => residual - (outOfBag![row]! || 0));
    if (robustDeviation(unexplained) < robustDeviation(residuals)) residuals = unexplained;
    steps = stepsIn(residuals, MAX_DEPTH);
  }
  // While most of a batch is still running, those that have ended are just its shortest.
  const bounds = [0, ...steps.filter((at) => residuals.length - at > runningCount / 2), residuals.length];
  const levels = bounds.slice(1).map((end, index) => median(residuals.subarray(bounds[index], end)));
  const regimes = levels.map((level, index) => ({
    start: bounds[index]!,
    end: bounds[index + 1]!,
    factor: Math.exp(levels.at(-1)! - level),
  }));
  const remainders = residuals.map((residual, row) => residual - levels[regimes.findIndex(({ end }) => row < end)]!);
  return { regimes, remainders };
}

/** Binary segmentation. */
function stepsIn(residuals: Float64Array, depth: number): number[] {
  const at = depth > 0 ? strongestStep(residuals) : undefined;
  if (at === undefined) return [];
  const later = stepsIn(residuals.subarray(at), depth - 1).map((step) => at + step);
  return [...stepsIn(residuals.subarray(0, at), depth - 1), at, ...later];
}

function strongestStep(residuals: Float64Array): number | undefined {
  const count = residuals.length;
  if (count < 2 * MIN_REGIME_RUNS) return undefined;
  const centre = median(residuals);
  const jumps = residuals.subarray(1).map((residual, row) => residual - residuals[row]!);
  const noise = Math.max(MIN_NOISE, robustDeviation(jumps) / Math.SQRT2);
  const totals = new Float64Array(count + 1);
  for (let row = 0; row < count; row++)
    totals[row + 1] = totals[row]! + clamp((residuals[row]! - centre) / noise, -4, 4);

  const meanOver = (from: number, to: number) => (totals[to]! - totals[from]!) / (to - from);
  const gapAt = (at: number) => Math.abs(meanOver(at, count) - meanOver(0, at));
  const strengthAt = (at: number) => gapAt(at) / Math.sqrt(1 / at + 1 / (count - at));
  let best = 1;
  for (let at = 2; at < count; at++) if (strengthAt(at) > strengthAt(best)) best = at;
  const width = Math.min(best, count - best);
  if (width < MIN_REGIME_RUNS || strengthAt(best) < SIGNIFICANCE) return undefined;
  if (Math.abs(median(residuals.subarray(best)) - median(residuals.subarray(0, best))) < MIN_STEP) return undefined;

  // Real histories have bursts that pass. A step must stand out from those on its longer side.
  const [from, to] = best > count - best ? [0, best] : [best, count];
  const span = Math.max(1, Math.min(width, Math.floor((to - from) / 4)));
  let squares = 0;
  for (let at = from; at + span <= to; at++) squares += (meanOver(at, at + span) - meanOver(from, to)) ** 2;
  const burstiness = Math.sqrt(((squares / (to - from - span + 1)) * span) / width);
  return gapAt(best) >= SIGNIFICANCE * burstiness ? best : undefined;
}
