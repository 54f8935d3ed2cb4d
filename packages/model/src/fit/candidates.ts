import { type ForestOptions, fitQuantileForest, type QuantileForest, type Table } from "@runcast/learners";
import { RECENT_FEATURE, REPEAT_FEATURE } from "../context/feature-names.ts";
import { extendRow, withNumberColumns } from "../features/encoder.ts";
import { groupBy, median } from "../statistics.ts";
import { type Example, type Question, workOf } from "./example.ts";
import { toLog } from "./log-scale.ts";
import type { TrendFit } from "./trend.ts";

const SPREAD_LEVELS = [0.1, 0.5, 0.9];
const RULE_FEATURES = { "last-repeats": REPEAT_FEATURE, "recent-median": RECENT_FEATURE } as const;
const REPEATS_REMEMBERED = 9;

/** A fitted candidate. */
export type Member =
  | { learner: "median"; level: number }
  | { learner: keyof typeof RULE_FEATURES }
  | { learner: "same-input"; known: Map<number, number> }
  | { learner: "trend" }
  | { learner: "trend-forest" | "forest" | "two-stage"; forest: QuantileForest };

export type CandidateName = Member["learner"];

/** What every candidate is fitted to. Targets are on the log scale, as on an average machine. */
export interface Arena {
  examples: readonly Example[];
  table: Table;
  targets: Float64Array;
  weights: Float64Array;
  offset: number;
  trendFit: TrendFit;
  /** Stage 1's held-out forecasts, a column per runtime parameter. */
  usageColumns: readonly Float64Array[];
  forestOptions: ForestOptions;
  maxKnownInputs: number;
}

export interface Entrant {
  member: Member;
  /** Each row as predicted without it; NaN where the candidate has no answer. */
  heldOut: Float64Array;
  /** The spread that it claimed for each row. */
  spread?: { below: Float64Array; above: Float64Array };
}

/** What a member needs in order to answer. */
export interface Prompt {
  question: Question;
  row: Float64Array;
  offset: number;
  trendValue: number;
  usage: () => number[];
}

export function fitCandidate(learner: CandidateName, arena: Arena): Entrant {
  const { examples, table, targets, offset, trendFit, forestOptions } = arena;
  switch (learner) {
    case "median": {
      const level = median(targets);
      return { member: { learner, level }, heldOut: leftOutMedians(targets) };
    }
    case "last-repeats":
    case "recent-median":
      return { member: { learner }, heldOut: new Float64Array(examples.map((row) => ruleValue(learner, row, offset))) };
    case "same-input":
      return fitSameInput(arena);
    case "trend":
      return { member: { learner }, heldOut: trendFit.leftOut };
    case "trend-forest": {
      const remainders = targets.map((target, row) => target - trendFit.leftOut[row]!);
      const entrant = fitForest(learner, table, remainders, forestOptions);
      return { ...entrant, heldOut: entrant.heldOut.map((value, row) => (value || 0) + trendFit.leftOut[row]!) };
    }
    case "forest":
      return fitForest(learner, table, targets, forestOptions);
    case "two-stage": {
      // As published, its splits are judged on plain seconds, which spends them on the long runs.
      const seconds = targets.map(Math.exp);
      const extended = withNumberColumns(table, arena.usageColumns);
      return fitForest(learner, extended, seconds, {
        ...forestOptions,
        leafValues: targets,
      });
    }
  }
}

/** Writes the 10%, 50% and 90% points to `out`. The outer two are NaN without a forest, all three without an answer. */
export function askMember(member: Member, prompt: Prompt, out: Float64Array): void {
  out.fill(Number.NaN);
  switch (member.learner) {
    case "median":
      out[1] = member.level;
      return;
    case "last-repeats":
    case "recent-median":
      out[1] = ruleValue(member.learner, prompt.question, prompt.offset);
      return;
    case "same-input":
      out[1] = member.known.get(workOf(prompt.question.spec) ?? Number.NaN) ?? Number.NaN;
      return;
    case "trend":
      out[1] = prompt.trendValue;
      return;
    case "trend-forest":
      member.forest.quantiles(prompt.row, SPREAD_LEVELS, out);
      for (let level = 0; level < out.length; level++) out[level]! += prompt.trendValue;
      return;
    case "forest":
      member.forest.quantiles(prompt.row, SPREAD_LEVELS, out);
      return;
    case "two-stage":
      member.forest.quantiles(extendRow(prompt.row, prompt.usage()), SPREAD_LEVELS, out);
  }
}

function ruleValue(rule: keyof typeof RULE_FEATURES, { context, slowness }: Question, offset: number): number {
  return toLog(context[RULE_FEATURES[rule]] ?? Number.NaN, offset) - slowness;
}

function fitForest(
  learner: "trend-forest" | "forest" | "two-stage",
  table: Table,
  targets: Float64Array,
  options: ForestOptions,
): Entrant {
  const { forest, outOfBag } = fitQuantileForest(table, targets, options);
  const [low, middle, high] = outOfBag(SPREAD_LEVELS) as [Float64Array, Float64Array, Float64Array];
  const below = middle.map((value, row) => value - low[row]!);
  const above = middle.map((value, row) => high[row]! - value);
  return { member: { learner, forest }, heldOut: middle, spread: { below, above } };
}

/** The paper's "if executed before, use the history". */
function fitSameInput({ examples, targets, maxKnownInputs }: Arena): Entrant {
  const heldOut = new Float64Array(targets.length).fill(Number.NaN);
  const known: [number, number][] = [];
  const finished = [...targets.keys()].filter((row) => !examples[row]!.isRunning);
  for (const [work, rows] of groupBy(finished, (row) => workOf(examples[row]!.spec))) {
    if (work === undefined) continue;
    const medianOf = (chosen: number[]) => median(chosen.map((row) => targets[row]!));
    known.push([work, medianOf(rows.slice(-REPEATS_REMEMBERED))]);
    if (rows.length === 1) continue;
    rows.forEach((row, position) => {
      const from = Math.max(0, position - REPEATS_REMEMBERED);
      heldOut[row] = medianOf(rows.slice(from, from + REPEATS_REMEMBERED + 1).filter((other) => other !== row));
    });
  }
  return { member: { learner: "same-input", known: new Map(known.slice(-maxKnownInputs)) }, heldOut };
}

function leftOutMedians(targets: Float64Array): Float64Array {
  const sorted = targets.toSorted();
  const middle = median(sorted);
  const withoutLow = median(sorted.subarray(1));
  const withoutHigh = median(sorted.subarray(0, -1));
  return targets.map((target) => (target < middle ? withoutLow : target > middle ? withoutHigh : middle));
}
