import { MIN_TRAINING_RUNS } from "../bounds.ts";
import type { DesignedRows } from "../features/design.ts";
import { startOf } from "../features/event-time.ts";
import { followsDrift, PREFIX } from "../features/features.ts";
import { CHANGE_RUNS, levelAt, MATERIAL_DEVIATION, placeOf } from "../level/filter.ts";
import { fitLevel, type PastRun } from "../level/fit.ts";
import { type Survey, surveyMachines } from "../machines/effects.ts";
import { robustDeviation, sum } from "../numbers/statistics.ts";
import { type ModelSettings, parametersOf, usesContext } from "../settings.ts";
import type { Examples } from "./examples.ts";
import type { ModelSummary } from "./task-model.ts";
import { fitTrend, type TrendFit } from "./trend.ts";

/** A history with the level and the kind of machine taken out of each run, so that all of it speaks for the present. */
export interface Levelled {
  /** What was taken out of each row's log duration, and what is left. */
  shifts: Float64Array;
  known: Float64Array;
  weights: Float64Array;
  /** Fitted to the succeeded runs. */
  trendFit: TrendFit;
  summary: Pick<ModelSummary, "level" | "machines" | "change">;
}

interface Options {
  settings: ModelSettings;
  isCensored: boolean;
}

export function levelled(
  examples: Examples,
  designed: DesignedRows,
  logs: Float64Array,
  { settings, isCensored }: Options,
): Levelled {
  const P = parametersOf(settings);
  const { rows, datedFrom, boundsFrom } = examples;
  const weights = new Float64Array(rows.length).fill(1, 0, boundsFrom);
  const fit = (targets: Float64Array) => fitTrend(designed.terms, targets, weights, P.durationTerms, P);
  let trendFit = fit(logs);
  const machines = usesContext(settings, "machines") ? machinesOf(examples, designed, logs, trendFit) : undefined;
  const slowness = machines?.slowness ?? new Float64Array(rows.length);
  const onUsualMachine = logs.map((log, row) => log - slowness[row]!);
  if (slowness.some(Boolean)) trendFit = fit(onUsualMachine);

  // A history with no timestamps still shows which hosts are slow.
  const isDated = datedFrom < boundsFrom && !isCensored;
  let from = isDated ? datedFrom : 0;
  // Earlier durations follow a change, and would hide it. So the first look for changes is without them.
  const others = designed.terms.filter(({ term }) => !followsDrift(designed.design.columns[term.column]!.name));
  let hasSteps = false;
  if (isDated) {
    const plain =
      others.length < designed.terms.length
        ? fitTrend(others, onUsualMachine, weights, P.durationTerms, { ...P, trendRounds: 2 })
        : trendFit;
    const { changes, levels } = fitLevel(pastRunsOf(examples, from, onUsualMachine, plain.leftOut, true), true, {
      ...P,
      level: 0,
    });
    // Changes take the place of those features only where they predict better, given the runs that it takes to find one.
    const lossOf = (predict: (at: number) => number) =>
      sum(levels.map((_, at) => Math.abs(onUsualMachine[from + at]! - predict(at))));
    const withSteps = lossOf((at) => plain.leftOut[from + at]! + levels[Math.max(0, at - CHANGE_RUNS)]!);
    hasSteps = changes.length > 0 && (plain === trendFit || withSteps < lossOf((at) => trendFit.leftOut[from + at]!));
    if (hasSteps) trendFit = fit(onUsualMachine.map((log, row) => log - (levels[row - from] ?? levels.at(-1)!)));
  }
  const shifts = slowness.slice();
  /** Fits the level to what the trend leaves, and then the trend to what the level leaves. */
  const alternate = () => {
    const next = fitLevel(pastRunsOf(examples, from, onUsualMachine, trendFit.leftOut, isDated), isDated, P);
    const moved = slowness.map(
      (ofMachine, row) => ofMachine + (next.levels[row - from] ?? levelAt(next.level, placeOf(rows[row]!.event))[0]),
    );
    if (hasSteps || moved.some((shift, row) => shift !== shifts[row]))
      trendFit = fit(logs.map((log, row) => log - moved[row]!));
    shifts.set(moved);
    return { level: next.level, changes: next.changes.map((at) => from + at) };
  };
  let { level, changes } = alternate();

  const errors = onUsualMachine.map((log, row) => log - trendFit.leftOut[row]!);
  const reshapedAt = changes.find((row) => isReshaped(errors.subarray(from, row), errors.subarray(row, boundsFrom)));
  if (reshapedAt !== undefined) {
    // Until the new runs can stand alone, the old ones together weigh as much as one of them.
    weights.fill(boundsFrom - reshapedAt < 2 * MIN_TRAINING_RUNS ? 1 / reshapedAt : 0, 0, reshapedAt);
    trendFit = fit(onUsualMachine);
    shifts.set(slowness);
    from = reshapedAt;
    const later = alternate();
    [level, changes] = [later.level, [...changes.filter((row) => row <= reshapedAt), ...later.changes]];
  }
  const latest = changes.at(-1);
  return {
    shifts,
    known: logs.map((log, row) => log - shifts[row]!),
    weights,
    trendFit,
    summary: {
      level,
      machines: machines?.effects,
      change: latest === undefined ? undefined : { atMs: rows[latest]!.run!.finishedAtMs, runs: boundsFrom - latest },
    },
  };
}

function pastRunsOf(
  { rows, boundsFrom }: Examples,
  from: number,
  targets: Float64Array,
  expected: Float64Array,
  isDated: boolean,
): PastRun[] {
  // While many are still running, the latest starts that have ended are only the shortest.
  const settledRows = boundsFrom - (rows.length - boundsFrom);
  return rows.slice(from, boundsFrom).map(({ event, run }, at) => {
    const place = placeOf(event);
    return {
      run: isDated ? place.run : undefined,
      host: place.host,
      error: targets[from + at]! - expected[from + at]!,
      atMs: run!.finishedAtMs,
      isInBatch: from + at >= settledRows,
      startedAtMs: startOf(run!),
    };
  });
}

/** More than the level has changed where the errors differ twice as much from one run to the next as they did before. */
function isReshaped(before: Float64Array, after: Float64Array): boolean {
  const scatterOf = (errors: Float64Array) =>
    robustDeviation(errors.subarray(1).map((error, at) => error - errors[at]!));
  return scatterOf(after) > 2 * Math.max(MATERIAL_DEVIATION, scatterOf(before));
}

/** A trend splits a machine's effect between its labels at will, so those terms go back into the errors to be measured. */
function machinesOf({ rows, boundsFrom }: Examples, designed: DesignedRows, logs: Float64Array, fit: TrendFit): Survey {
  const { columns } = designed.design;
  const types = designed.table.columns[columns.findIndex(({ name }) => name === "machine.type")];
  const namesTheMachine = columns.map(({ name, kind }, column) => {
    if (!name.startsWith(PREFIX.machine)) return false;
    // A size that only repeats the type is as good as its name.
    const values = designed.table.columns[column]!;
    const sizeOfType = new Map(Array.from(types ?? [], (type, row) => [type, values[row]]));
    return kind === "label" || (types?.every((type, row) => Object.is(sizeOfType.get(type), values[row])) ?? false);
  });
  const surpluses = logs.map((log, row) => log - fit.leftOut[row]!);
  for (const { term, values } of designed.terms.filter(({ term }) => namesTheMachine[term.column])) {
    const at = fit.trend.terms.indexOf(term);
    if (at >= 0) values.forEach((value, row) => (surpluses[row]! += fit.coefficients[at + 1]! * value));
  }
  return surveyMachines(
    rows.map(({ event }) => event.machine),
    surpluses.subarray(0, boundsFrom),
  );
}
