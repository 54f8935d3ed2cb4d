import { JUDGED_RUNS } from "../bounds.ts";
import { groupBy } from "../numbers/collections.ts";
import { clamp, mean, median, sum } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import { CHANGE_RUNS, type Level, levelAt, newLevel, type Observation, observe, type Variances } from "./filter.ts";

/** The steps that are tried, as shares of the noise. They follow about the last 18, 6, 2 and 1 runs. */
const STEPS = [0.003, 0.03, 0.3, 3];

/** A finished run, with its error under the trend. */
export interface PastRun extends Observation {
  /** Absent where it has no timestamps. */
  startedAtMs?: number;
}

export interface FittedLevel {
  /** The filter after the last run, for the fold to carry on with. */
  level: Level;
  /** The level at each run, as the runs before and after it show it. */
  levels: Float64Array;
  /** The first run after each change. */
  changes: number[];
}

/** Runs the filter over a history in order of time, with the variances that would have predicted it best. */
export function fitLevel(given: PastRun[], isDated: boolean, P: Parameters): FittedLevel {
  const steady = { noise: noiseOf(given, isDated), step: 0, runStep: 0, run: 0, host: 0, hostStep: 0 };
  const margin = 1 + P.levelEvidence / Math.sqrt(Math.min(given.length, JUDGED_RUNS));
  const changes = isDated && P.jumps ? changesIn(given, steady, margin) : [];
  const levels = new Float64Array(given.length);
  for (const [at, from] of [0, ...changes].entries())
    levels.fill(median(given.slice(from, changes[at]).map(({ error }) => error)), from);
  const runs = given.map((run, at) => ({ ...run, error: run.error - levels[at]! }));
  const variances = P.level ? tune(runs.slice(-JUDGED_RUNS), steady, isDated, margin) : steady;

  const level = newLevel(variances);
  // The learner has its own intercept, so a level that never moves stays at zero.
  if (variances === steady && changes.length === 0) levels.fill(0);
  const final = levels.at(-1)!;
  if (variances !== steady) {
    const [ahead, back] = [pass(level, runs), pass(newLevel(variances), runs.toReversed()).reverse()];
    ahead.forEach(([before, ofBefore], at) => {
      const [after, ofAfter] = back[at]!;
      levels[at]! += before + (after - before) * (ofBefore / (ofBefore + ofAfter) || 0);
    });
  }
  // What changed within a workflow run, such as its short tasks coming last, is not carried over to the next.
  const { run } = given.at(-1)!;
  const runFrom = given.findLastIndex((each) => each.run !== run) + 1;
  const isWithinRun = run !== undefined && runFrom < (changes.at(-1) ?? 0);
  const lasting = isWithinRun ? median(given.slice(runFrom).map(({ error }) => error)) : final;
  level.type[0] += lasting;
  if (isWithinRun) (level.runs[run] ??= [0, 0])[0] += final - lasting;
  if (changes.length > 0) level.type[1] += steady.noise / (given.length - changes.at(-1)!);
  return { level, levels, changes };
}

/** The level before each run, and its variance. */
function pass(level: Level, runs: readonly PastRun[]) {
  return runs.map((run) => {
    const before = levelAt(level, run);
    observe(level, run, Infinity);
    return before;
  });
}

/** Where the filter jumps, unless jumping would have done harm, run after run or in real time. */
function changesIn(runs: PastRun[], steady: Variances, margin: number): number[] {
  const deviation = Math.sqrt(steady.noise);
  const first = median(runs.slice(0, 2 * CHANGE_RUNS).map(({ error }) => error));
  const level = newLevel(steady, first);
  const changes: number[] = [];
  const levels = runs.map((run, at) => {
    const change = observe(level, run, deviation);
    if (change && at + 1 - change.runs > (changes.at(-1) ?? 0)) changes.push(at + 1 - change.runs);
    return level.type[0];
  });
  if (changes.length === 0) return changes;
  const lossWith = (levelBefore: (at: number) => number) =>
    sum(runs.map(({ error }, at) => Math.abs(error - levelBefore(at))));
  const withoutJumps = lossWith(() => 0);
  // A run knows of a jump only once all the runs that led to it have finished.
  let known = 0;
  const inRealTime = (at: number) => {
    while (known < at && runs[known]!.atMs < (runs[at]!.startedAtMs ?? Infinity)) known++;
    return levels[known - 1] ?? 0;
  };
  const isWorthIt =
    lossWith((at) => levels[at - 1] ?? first) < margin * withoutJumps && lossWith(inRealTime) < margin * withoutJumps;
  return isWorthIt ? changes : [];
}

/** Neighbours in time share their level, so their differences show the noise alone. */
function noiseOf(runs: readonly PastRun[], isDated: boolean): number {
  const lag = Math.ceil(Math.min(CHANGE_RUNS, runs.length / 10));
  const errors = runs.slice(lag).map(({ error }, at) => (isDated ? (error - runs[at]!.error) / Math.SQRT2 : error));
  return Math.max(1e-4, (Math.PI / 2) * mean(errors.map((error) => Math.min(1, Math.abs(error)))) ** 2 || 0);
}

/** The variance of the groups' own effects, by the method of moments. */
function varianceBetween(runs: readonly PastRun[], by: "run" | "host", noise: number): number {
  const groups = [...groupBy(runs, (run) => run[by])].flatMap(([key, members]) => {
    if (key === undefined || members.length < 2) return [];
    const errors = members.map(({ error }) => clamp(error, -3, 3));
    const centre = mean(errors);
    const scatter = sum(errors.map((error) => (error - centre) ** 2)) / (errors.length - 1);
    return { centre, chance: Math.max(noise, scatter) / errors.length };
  });
  if (groups.length < 2) return 0;
  const overall = mean(groups.map(({ centre }) => centre));
  const between = sum(groups.map(({ centre }) => (centre - overall) ** 2)) / (groups.length - 1);
  // The next group also differs from their mean by that mean's own error.
  return Math.max(0, between - mean(groups.map(({ chance }) => chance))) * (1 + 1 / groups.length);
}

/** Tries one setting after another, and keeps each that clearly lowers the forward error. */
function tune(runs: PastRun[], steady: Variances, isDated: boolean, margin: number): Variances {
  const { noise } = steady;
  const order = startsAndEnds(runs);
  let [best, leastLoss] = [steady, sum(runs.map(({ error }) => Math.abs(error)))];
  const attempt = (change: Partial<Variances>, needed = margin) => {
    const loss = forwardLoss(runs, order, { ...best, ...change });
    if (loss * needed < leastLoss) [best, leastLoss] = [{ ...best, ...change }, loss];
  };
  const host = varianceBetween(runs, "host", noise);
  // Hosts that clearly differ have their effects unless that does harm.
  if (host > 0) attempt({ host }, 1 / margin);
  if (!isDated) return best;
  const run = varianceBetween(runs, "run", noise);
  if (run > 0) {
    attempt({ run });
    attempt({ run: run / 4, runStep: run });
  }
  for (const step of STEPS) attempt({ step: step * noise });
  if (best.host > 0) attempt({ hostStep: STEPS[1]! * noise });
  return best;
}

/** A run's index at its start, and its complement at its end. Without starts, each run knows those before it. */
function startsAndEnds(runs: readonly PastRun[]): number[] {
  const timeOf = (step: number) =>
    step < 0 ? runs[~step]!.atMs : Math.min(runs[step]!.startedAtMs ?? Infinity, runs[step]!.atMs);
  return [...runs.keys()].flatMap((at) => [at, ~at]).sort((a, b) => timeOf(a) - timeOf(b));
}

function forwardLoss(runs: PastRun[], order: readonly number[], variances: Variances): number {
  const level = newLevel(variances);
  let loss = 0;
  for (const step of order) {
    if (step < 0) observe(level, runs[~step]!, Infinity);
    else loss += Math.abs(runs[step]!.error - levelAt(level, runs[step]!)[0]);
  }
  return loss;
}
