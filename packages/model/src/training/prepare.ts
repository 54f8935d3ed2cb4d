import { fitTrend, partialTrend } from "../candidates/trend-fit.ts";
import { isRecentFeature } from "../context/own-history.ts";
import { ageHistory, sliceRows } from "../drift/ageing.ts";
import { designRows, type TrainingColumn, termValue, trainingColumn, trainingColumnsOf } from "../features/design.ts";
import { tableRow } from "../features/encoder.ts";
import { featuresOf, followsDrift, PREFIX } from "../features/features.ts";
import { type MachineEffect, surveyMachines } from "../machines/effects.ts";
import { chooseOffset, toLog } from "../numbers/log-scale.ts";
import { PARAMETERS } from "../parameters.ts";
import { usesContext } from "../settings.ts";
import { type Example, type Examples, examplesOf } from "./examples.ts";
import type { FitJob } from "./job.ts";
import { withStrongestUpstream, withTellingHistory, withTellingLimits } from "./screening.ts";

const { baselineTerms, durationTerms, midBatchShare, judgedRuns, minJudgedWeight } = PARAMETERS.contest;

/** A history made to speak for the present, and for a usual machine. */
export interface Prepared {
  /** Their durations, and the context that follows those, are scaled to today's level. */
  rows: Example[];
  dated: Examples["dated"];
  columns: TrainingColumn[];
  /** What each row's duration was multiplied by. */
  factors: Float64Array;
  weights: Float64Array;
  slowness: Float64Array;
  /** The rows whose errors are likely to resemble the coming ones. */
  isCurrent: boolean[];
  machines: MachineEffect[];
  change?: { atMs: number; runs: number };
}

export function prepareHistory(job: FitJob): Prepared {
  const { rows, dated, runningCount } = examplesOf(job);
  const { from, to } = dated;
  const offset = chooseOffset(new Float64Array(job.runs.map(({ event }) => event.durationSeconds)));
  const targets = new Float64Array(rows.map(({ seconds }) => toLog(seconds, offset)));
  const ended = new Float64Array(rows.length).fill(1, 0, to);

  let columns = trainingColumnsOf(rows.map(({ spec, context }) => featuresOf(spec, context)));
  // In the middle of a batch the latest runs to finish are just its shortest, and would make a late start look short.
  if (runningCount > midBatchShare * to) columns = columns.filter(({ column }) => !isRecentFeature(column.name));
  // Where many runs time out, earlier durations are only those of the short ones.
  if (to - job.runs.length > PARAMETERS.lowerBounds.censoredShare * to)
    columns = columns.filter(({ column }) => !followsDrift(column.name));
  columns = [withStrongestUpstream, withTellingHistory, withTellingLimits].reduce(
    (kept, screen) => screen(kept, targets, ended),
    columns,
  );

  // One trend shows what the inputs explain. The task's own recent runs are left out, since they would hide a step.
  const steady = columns.filter(({ column }) => !followsDrift(column.name));
  const isMachineLabel = steady.map((each) => namesTheMachine(each, steady));
  const inputs = {
    ...designRows(steady, rows.length),
    maxTerms: isMachineLabel.includes(true) ? durationTerms : baselineTerms,
  };
  const { trend, leftOut } = fitTrend(inputs, targets, ended);
  const residuals = targets.map((target, row) => target - leftOut[row]!);

  const driftRows = job.request.changePointsMs
    .map((atMs) => rows.slice(from, to).findIndex(({ run }) => run!.finishedAtMs === atMs))
    .filter((row) => row > 0);
  const ageing = ageHistory(
    { ...inputs, table: sliceRows(inputs.table, from, to) },
    targets.subarray(from, to),
    residuals.subarray(from, to),
    { driftRows, runningCount, seed: job.seed },
  );
  const factors = new Float64Array(rows.length).fill(1);
  const weights = factors.slice();
  factors.set(ageing.shifts.map(Math.exp), from);
  weights.set(ageing.weights, from);

  const byMachine = (row: number) => {
    const values = isMachineLabel.includes(true) ? tableRow(inputs.table, row) : [];
    return partialTrend(trend, (term) => (isMachineLabel[term.column] ? termValue(term, values[term.column]!) : 0));
  };
  const surpluses = rows
    .slice(0, usesContext(job.settings, "machines") ? to : 0)
    .flatMap(({ spec: { machine } }, row) =>
      machine && weights[row]! >= minJudgedWeight
        ? { row, machine, value: residuals[row]! + Math.log(factors[row]!) + byMachine(row) }
        : [],
    );
  const { effects, slowness } = surveyMachines(surpluses, rows.length, to - from > from);

  const { changedAt } = ageing;
  return {
    rows: rows.map((example, row) => scaled(example, factors[row]!)),
    dated,
    columns: columns.map((each) =>
      changedAt > 0 && followsDrift(each.column.name)
        ? trainingColumn(
            each.column,
            each.raw.map((value, row) => value * factors[row]!),
          )
        : each,
    ),
    factors,
    weights,
    slowness,
    isCurrent: rows.map(({ run }, row) =>
      row < from ? !run!.isStraggler || from === to : row >= to - judgedRuns && weights[row]! >= minJudgedWeight,
    ),
    machines: effects,
    change:
      changedAt > 0 ? { atMs: dated.timeOf(rows[from + changedAt]!.run!), runs: to - from - changedAt } : undefined,
  };
}

function scaled(example: Example, factor: number): Example {
  if (factor === 1) return example;
  const context = { ...example.context };
  for (const name in context) if (followsDrift(name)) context[name]! *= factor;
  return { ...example, context, seconds: example.seconds * factor };
}

/** A provider or a machine type, or a size that only repeats the type. A trend splits their effect between them at will. */
function namesTheMachine({ column, raw }: TrainingColumn, columns: TrainingColumn[]): boolean {
  if (!column.name.startsWith(PREFIX.machine)) return false;
  const types = columns.find((other) => other.column.name === "machine.type")?.raw;
  const sizeOfType = new Map(Array.from(types ?? [], (type, row) => [type, raw[row]]));
  return column.kind === "label" || (types?.every((type, row) => Object.is(sizeOfType.get(type), raw[row])) ?? false);
}
