import type { UsageField } from "@runcast/contract";
import { pick, pickRows } from "@runcast/learners";
import type { CandidateName } from "../candidates/list.ts";
import { sliceRows } from "../drift/ageing.ts";
import { findRegimes } from "../drift/regimes.ts";
import { type Design, type DesignedRows, designRows, type TrainingColumn } from "../features/design.ts";
import { toLog } from "../numbers/log-scale.ts";
import { clamp } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { type Contest, type ContestResult, holdContest } from "./contest.ts";
import type { Estimator } from "./estimator.ts";
import type { Prepared } from "./prepare.ts";

const { durationTerms, usageTerms, usageTrees, usageForestRows, treesOf, forest } = PARAMETERS.contest;
const CPU_FIELDS: readonly UsageField[] = ["cpuSeconds", "userCpuSeconds", "systemCpuSeconds"];

/** Both stages, fitted to one set of features. */
export interface View {
  design: Design;
  usage: { field: UsageField; estimator: Estimator }[];
  seconds: Estimator;
}

export interface ViewOptions {
  seed: number;
  candidates: readonly CandidateName[];
  usageFields: readonly UsageField[];
  /** The share of the full number of trees to grow. */
  effort: number;
}

/** Machine speed moves times, not bytes. */
export function slownessFor(field: UsageField, slowness: number): number {
  return CPU_FIELDS.includes(field) ? slowness : 0;
}

export function fitView(
  history: Prepared,
  columns: readonly TrainingColumn[],
  options: ViewOptions,
): Omit<ContestResult, "estimator"> & { view: View } {
  const { rows, weights, slowness, isCurrent } = history;
  const designed = designRows(columns, rows.length);
  const stage1 = options.usageFields.flatMap((field) => fitUsage(field, history, designed, options) ?? []);
  const { estimator, ...result } = holdContest({
    ...designed,
    questions: rows.map(({ spec, context }, row) => ({ spec, context, slowness: slowness[row]! })),
    values: new Float64Array(rows.map(({ seconds }) => seconds)),
    isLowerBound: rows.map(({ isLowerBound }) => isLowerBound),
    weights,
    isCurrent,
    maxTerms: durationTerms,
    candidates: options.candidates,
    usageColumns: stage1.map(({ column }) => column),
    forestOptions: { ...forest, seed: options.seed, trees: Math.round(options.effort * treesFor(rows.length)) },
    maxKnownInputs: rows.length,
  });
  const usage = stage1.map(({ field, estimator }) => ({ field, estimator }));
  return { view: { design: designed.design, usage, seconds: estimator }, ...result };
}

function treesFor(rowCount: number): number {
  return clamp(Math.min(rowCount, treesOf.rowBudget / rowCount), treesOf.fewest, treesOf.most);
}

/** Stage 1 for one runtime parameter, with its held-out forecast for each row. */
function fitUsage(field: UsageField, history: Prepared, designed: DesignedRows, { seed, effort }: ViewOptions) {
  const examples = history.rows;
  const rows = [...examples.keys()].filter((row) => examples[row]!.usage?.[field] !== undefined);
  if (rows.every((row) => examples[row]!.isLowerBound)) return undefined;
  const isMemory = field === "peakMemoryBytes";
  const hasCurrent = rows.some((row) => history.isCurrent[row] && !examples[row]!.isLowerBound);
  const hasForest = isMemory || (effort === 1 && rows.length >= usageForestRows);
  const contest: Contest = {
    table: rows.length < examples.length ? pickRows(designed.table, rows) : designed.table,
    terms: designed.terms,
    questions: rows.map((row) => ({ ...examples[row]!, slowness: slownessFor(field, history.slowness[row]!) })),
    values: new Float64Array(rows.map((row) => examples[row]!.usage![field]!)),
    isLowerBound: rows.map((row) => examples[row]!.isLowerBound),
    weights: hasCurrent ? pick(history.weights, rows) : new Float64Array(rows.length).fill(1),
    isCurrent: rows.map((row) => !hasCurrent || history.isCurrent[row]!),
    maxTerms: usageTerms,
    candidates: ["median", "same-input", "trend", ...(hasForest ? (["trend-forest"] as const) : [])],
    usageColumns: [],
    forestOptions: { ...forest, seed, trees: usageTrees, minLeafRows: Math.ceil(2 + rows.length / 250) },
    maxKnownInputs: 1_000,
  };
  let result = holdContest(contest);
  if (isMemory) {
    const [from, to] = [history.dated.from, history.dated.to].map((end) => rows.filter((row) => row < end).length);
    result = withMemoryLevelled(contest, result, from!, to!, seed);
  }
  const column = new Float64Array(examples.length).fill(NaN);
  for (const [position, row] of rows.entries()) column[row] = result.heldOut[position]!;
  return { field, estimator: result.estimator, column };
}

/** Memory can step while time does not, and limits are set from it. Rows `from` up to `to` are in time order. */
function withMemoryLevelled(contest: Contest, result: ContestResult, from: number, to: number, seed: number) {
  const { offset } = result.estimator;
  const errors = contest.values.map((value, row) => toLog(value, offset) - toLog(result.heldOut[row]!, offset));
  const { starts, shifts } = findRegimes(sliceRows(contest.table, from, to), errors.subarray(from, to), { seed });
  if (starts.length === 1) return result;
  return holdContest({
    ...contest,
    values: contest.values.map((value, row) => value * Math.exp(shifts[row - from] ?? 0)),
  });
}
