import { groupBy } from "../numbers/collections.ts";
import { indexOfLeast, median } from "../numbers/statistics.ts";

/** The runs of one work that its median takes. */
const MAX_REPEATS = 40;
/** What the learner's own answer may weigh, in runs of the same work. Held-out errors choose among them. */
const PRIOR_RUNS = [Infinity, 8, 3, 1, 0.25, 0];

/** The paper's "if executed before, use the history": the median of each work, and of how many runs. */
export interface SameWork {
  medians: Map<number, [median: number, runs: number]>;
  priorRuns: number;
}

const pull = (centre: number, runs: number, learned: number, priorRuns: number) =>
  runs > 0 ? ((centre - learned) * runs) / (runs + priorRuns) : 0;

/** How far the runs of the same work move a learned median. */
export function sameWorkShift({ medians, priorRuns }: SameWork, work: number, learned: number): number {
  const known = medians.get(work);
  return known ? pull(known[0], known[1], learned, priorRuns) : 0;
}

/** There is no table where it would not have lowered the held-out error. */
export function fitSameWork(
  works: Float64Array,
  targets: Float64Array,
  learned: Float64Array,
  weights: Float64Array,
): { sameWork?: SameWork; heldOut?: Float64Array } {
  const medians: SameWork["medians"] = new Map();
  const [centres, counts] = [new Float64Array(works.length), new Float64Array(works.length)];
  const named = [...works.keys()].filter((row) => !Number.isNaN(works[row]) && weights[row]! > 0.5);
  for (const [work, all] of groupBy(named, (row) => works[row]!)) {
    const rows = all.slice(-MAX_REPEATS);
    const sorted = Float64Array.from(rows, (row) => targets[row]!).sort();
    const centre = median(sorted);
    medians.set(work, [centre, rows.length]);
    if (rows.length === 1) continue;
    const [withoutLow, withoutHigh] = [median(sorted.subarray(1)), median(sorted.subarray(0, -1))];
    for (const row of rows) {
      const middle = (withoutLow + withoutHigh) / 2;
      centres[row] = targets[row]! < centre ? withoutLow : targets[row]! > centre ? withoutHigh : middle;
      counts[row] = rows.length - 1;
    }
  }
  const at = (row: number, priorRuns: number) =>
    learned[row]! + pull(centres[row]!, counts[row]!, learned[row]!, priorRuns);
  const repeated = named.filter((row) => counts[row]! > 0);
  const lossWith = (priorRuns: number) =>
    repeated.reduce((loss, row) => loss + Math.abs(Math.exp(at(row, priorRuns)) - Math.exp(targets[row]!)), 0);
  const priorRuns = PRIOR_RUNS[indexOfLeast(PRIOR_RUNS.map(lossWith))]!;
  if (priorRuns === Infinity) return {};
  return { sameWork: { medians, priorRuns }, heldOut: learned.map((_, row) => at(row, priorRuns)) };
}
