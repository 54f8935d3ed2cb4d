import { USAGE_FIELDS, type UsageField } from "@runcast/contract";
import { pickRows } from "@runcast/learners";
import { clamp } from "../statistics.ts";
import type { CandidateName } from "./candidates.ts";
import { type ContestResult, holdContest } from "./contest.ts";
import { Design } from "./design.ts";
import type { Estimator } from "./estimator.ts";
import { type Example, featuresOf } from "./example.ts";

/** Simplest first, which wins a tie. */
export const DURATION_CANDIDATES: readonly CandidateName[] = [
  "median",
  "recent-median",
  "last-repeats",
  "same-input",
  "trend",
  "trend-forest",
  "forest",
  "two-stage",
];
const USAGE_CANDIDATES: readonly CandidateName[] = ["median", "same-input", "trend", "trend-forest"];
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
  /** The share of the full number of trees to grow. */
  effort: number;
  isCurrent: (row: number) => boolean;
}

/** Machine speed moves times, not bytes. */
export function slownessFor(field: UsageField, slowness: number): number {
  return CPU_FIELDS.includes(field) ? slowness : 0;
}

export function fitView(
  examples: readonly Example[],
  options: ViewOptions,
): Omit<ContestResult, "estimator"> & { view: View } {
  const { seed, candidates, effort, isCurrent } = options;
  const { design, table } = Design.fit(examples.map(featuresOf));
  const terms = design.terms(table);
  const usage: View["usage"] = [];
  const usageColumns: Float64Array[] = [];

  for (const field of USAGE_FIELDS) {
    const rows = [...examples.keys()].filter((row) => examples[row]!.usage?.[field] !== undefined);
    if (rows.length === 0) continue;
    const anyIsCurrent = rows.some(isCurrent);
    const { estimator, heldOut } = holdContest({
      examples: rows.map((row) => ({ ...examples[row]!, slowness: slownessFor(field, examples[row]!.slowness) })),
      values: new Float64Array(rows.map((row) => examples[row]!.usage![field]!)),
      table: pickRows(table, rows),
      terms,
      maxTerms: 24,
      candidates: USAGE_CANDIDATES,
      usageColumns: [],
      forestOptions: { seed, trees: 10, minLeafRows: Math.ceil(2 + rows.length / 250), featureFraction: 0.5 },
      maxKnownInputs: 1_000,
      isCurrent: (position) => !anyIsCurrent || isCurrent(rows[position]!),
    });
    usage.push({ field, estimator });
    const column = new Float64Array(examples.length).fill(Number.NaN);
    for (const [position, row] of rows.entries()) column[row] = heldOut[position]!;
    usageColumns.push(column);
  }

  // A few rows need few trees, and on long histories fewer keep a model's size and training time in bounds.
  const trees = Math.round(effort * clamp(Math.min(examples.length, 180_000 / examples.length), 28, 48));
  const { estimator, ...result } = holdContest({
    examples,
    values: new Float64Array(examples.map(({ seconds }) => seconds)),
    table,
    terms,
    maxTerms: 80,
    candidates,
    usageColumns,
    forestOptions: { seed, trees, minLeafRows: 3, featureFraction: 0.5 },
    maxKnownInputs: examples.length,
    isCurrent,
  });
  return { view: { design, usage, seconds: estimator }, ...result };
}
