import { JUDGED_RUNS } from "../bounds.ts";
import type { Estimate } from "../calibration/estimate.ts";
import { type HeldOutErrors, learnFromErrors } from "../calibration/held-out.ts";
import type { DesignedRows, Point } from "../features/design.ts";
import { clamp, largestOf, sum } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import { askForests, type Forests, fitForests } from "./forests.ts";
import { fitSameWork, type SameWork, sameWorkShift } from "./same-work.ts";
import { type Line, leverageAt, lineAt, lineWithout, type Trend, type TrendFit } from "./trend.ts";

/** Each pattern of missing features costs one small matrix. Real schedulers send a few. */
const MAX_LINES = 16;

/** Plain data and forests, which the model stores. */
export interface SavedEstimator extends HeldOutErrors {
  offset: number;
  trend: Trend;
  forests?: Forests;
  sameWork?: SameWork;
  /** The largest target, and the number of rows. */
  largest: number;
  rows: number;
  /** The share of the variance that the trend explains in runs that it was not fitted to. */
  skill: number;
}

/** The parts of a median, on the log scale. They add up to the estimate's centre. */
export interface Parts {
  trend: number;
  /** What following the trend beyond the range seen adds. */
  further: number;
  forest: number;
  sameWork: number;
}

/** Predicts one quantity on the log scale: a trend, a quantile forest on what that leaves, and the same work's median. */
export class Estimator {
  readonly saved: SavedEstimator;
  readonly #lines = new Map<string, Line>();

  constructor(saved: SavedEstimator) {
    this.saved = saved;
  }

  /** `work` gives the request's `workHash`. */
  median(point: Point, work: () => number): number {
    return centreOf(this.#ask(point, work));
  }

  estimate(point: Point, work: () => number): Estimate & { parts: Parts } {
    const { offset, trend, spreadFloor, spreadCaps, calibration, largest, rows } = this.saved;
    const parts = this.#ask(point, work);
    const line = this.#lineFor(point.lost);
    const ofFit = trend.noise * leverageAt(trend, line, point.beyond ?? point.row);
    const centre = centreOf(parts);
    return {
      offset,
      centre,
      below: Math.min(spreadCaps.below, spreadFloor + parts.below),
      above: Math.min(spreadCaps.above, spreadFloor + parts.above),
      calibration,
      doubt: this.#unexplainedBy(line) + ofFit,
      longest: { distance: largest - centre, runs: rows },
      parts,
    };
  }

  #ask({ row, beyond, lost }: Point, work: () => number): Parts & { below: number; above: number } {
    const { trend, forests, sameWork, bias } = this.saved;
    const line = this.#lineFor(lost);
    const within = lineAt(trend, line, row);
    const nearest = clamp(within, trend.bounds[0], trend.bounds[1]);
    // A forest is flat beyond what it saw, so it answers for the nearest row seen, and the trend goes on from there.
    const further = beyond ? withinCube(lineAt(trend, line, beyond) - within, row, beyond) : 0;
    const { shift = 0, below = 0, above = 0 } = forests ? askForests(forests, row, nearest) : {};
    // Trees take a missing feature for a typical one, so they count for less the more that feature explained.
    const forest = (shift * trend.noise) / (trend.noise + this.#unexplainedBy(line));
    const ofWork = sameWork ? sameWorkShift(sameWork, work(), nearest + forest) : 0;
    return { trend: nearest + bias, further, forest, sameWork: ofWork, below, above };
  }

  /** The variance that the features which a line lacks would have explained. */
  #unexplainedBy({ explained }: Line): number {
    return Math.max(0, this.#lineFor([]).explained - explained) / this.saved.trend.weight;
  }

  #lineFor(lost: readonly number[]): Line {
    const key = lost.length === 0 ? "" : lost.join();
    let line = this.#lines.get(key);
    if (line) return line;
    if (this.#lines.size >= MAX_LINES) this.#lines.clear();
    this.#lines.set(key, (line = lineWithout(this.saved.trend, lost)));
    return line;
  }
}

const centreOf = ({ trend, further, forest, sameWork }: Parts) => trend + further + forest + sameWork;

/** No running time is taken to grow faster than the cube of an input. */
function withinCube(change: number, row: Float64Array, beyond: Float64Array): number {
  let distance = 0;
  for (let column = 0; column < row.length; column++)
    distance = Math.max(distance, Math.abs(beyond[column]! - row[column]!) || 0);
  return clamp(change, -3 * distance, 3 * distance);
}

export interface Fitting {
  table: DesignedRows["table"];
  offset: number;
  /** On the log scale. From `boundsFrom` on they are guesses at runs that took at least `known`. */
  targets: Float64Array;
  known: Float64Array;
  boundsFrom: number;
  /** Whether many runs timed out. */
  isCensored?: boolean;
  weights: Float64Array;
  /** Each row's `workHash`, or NaN. */
  works: Float64Array;
  trendFit: TrendFit;
  /** In the forest on what the trend leaves, and in the one on the targets. */
  trees: [number, number];
  seed: number;
}

export interface FittedEstimator {
  estimator: Estimator;
  /** Each row as predicted without it. */
  heldOut: Float64Array;
}

export function fitEstimator(fitting: Fitting, P: Parameters): FittedEstimator {
  const { table, offset, targets, known, boundsFrom, weights, works, trendFit, trees, seed } = fitting;
  const grown = trees[0] > 0 ? fitForests(table, targets, trendFit.leftOut, { weights, trees, seed }, P) : undefined;
  const learned = grown?.heldOut ?? trendFit.leftOut;
  const { sameWork, heldOut = learned } = P.sameWork ? fitSameWork(works, targets, learned, weights) : {};

  // Runs that have lost weight are from before a change, and their errors are not today's.
  const errors = [...targets.keys()]
    .filter((row) => row >= boundsFrom || weights[row] === 1)
    .slice(-JUDGED_RUNS)
    .map((row) => ({
      error: known[row]! - heldOut[row]!,
      isLowerBound: row >= boundsFrom,
      below: grown?.below[row] ?? 0,
      above: grown?.above[row] ?? 0,
    }));
  const errorOf = (predict: (row: number) => number) =>
    sum(targets.map((target, row) => weights[row]! * Math.abs(target - predict(row))));
  const estimator = new Estimator({
    offset,
    trend: trendFit.trend,
    forests: grown?.forests,
    sameWork,
    largest: largestOf(targets),
    rows: targets.length,
    skill: Math.max(0, 1 - (errorOf((row) => trendFit.leftOut[row]!) / errorOf(() => trendFit.trend.centre)) ** 2) || 0,
    ...learnFromErrors(errors, fitting.isCensored ?? false),
  });
  return { estimator, heldOut };
}
