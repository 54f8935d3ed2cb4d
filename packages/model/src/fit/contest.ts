import type { ForestOptions } from "@runcast/learners";
import { relativeAbsoluteError, sum } from "../statistics.ts";
import { blendShares, indexOfLeast, lossOf } from "./blend.ts";
import { learnFromErrors } from "./blend-errors.ts";
import { type CandidateName, type Entrant, fitCandidate } from "./candidates.ts";
import type { Estimator } from "./estimator.ts";
import type { Example } from "./example.ts";
import { chooseOffset, fromLog, toLog } from "./log-scale.ts";
import { fitWithLowerBounds } from "./lower-bounds.ts";
import type { TrendInputs } from "./trend.ts";

/** Candidates that answer every question. */
const STAND_INS: readonly CandidateName[] = ["median", "trend", "trend-forest", "forest", "two-stage"];
const HABIT: readonly CandidateName[] = ["trend-forest"];

const MIN_SERVED_TREES = 10;

export interface ContestEntry extends TrendInputs {
  examples: readonly Example[];
  /** The quantity to predict, for each example. */
  values: Float64Array;
  candidates: readonly CandidateName[];
  usageColumns: readonly Float64Array[];
  forestOptions: ForestOptions & { trees: number };
  maxKnownInputs: number;
  /** The rows whose errors are likely to resemble the coming ones. */
  isCurrent: (row: number) => boolean;
}

export interface ContestResult {
  estimator: Estimator;
  /** The blend's prediction for each example, by members that were not fitted to it. */
  heldOut: Float64Array;
  standings: { learner: CandidateName; rae?: number; share: number }[];
}

/** Fits every candidate, blends them by their held-out errors, and calibrates the blend on those errors. */
export function holdContest(entry: ContestEntry): ContestResult {
  const { examples, values, isCurrent } = entry;
  const offset = chooseOffset(values.filter((_, row) => !examples[row]!.isRunning));
  const known = values.map((value, row) => toLog(value, offset) - examples[row]!.slowness);
  const { targets, weights, trendFit } = fitWithLowerBounds(
    entry,
    known,
    new Float64Array(examples.map(({ weight }) => weight)),
    examples.map(({ isRunning }) => isRunning),
  );
  const arena = { ...entry, targets, weights, offset, trendFit, forestOptions: { ...entry.forestOptions, weights } };
  const entrants = entry.candidates.map((candidate) => fitCandidate(candidate, arena)).filter(hasRecord);
  const candidates = entrants.map(({ member }) => member.learner);

  const trial = { targets, stakes: weights.map((weight, row) => (isCurrent(row) ? weight : 0)) };
  const orElse = (own: Float64Array, other: Float64Array) =>
    own.map((value, row) => (Number.isNaN(value) ? other[row]! : value));
  const standInLosses = entrants.map(({ member, heldOut }) => {
    const complete = orElse(heldOut, trendFit.leftOut);
    return STAND_INS.includes(member.learner) ? lossOf(trial, (row) => complete[row]!) : Number.POSITIVE_INFINITY;
  });
  const standIn = indexOfLeast(standInLosses);
  const fallback = orElse(entrants[standIn]!.heldOut, trendFit.leftOut);
  const heldOuts = entrants.map(({ heldOut }) => orElse(heldOut, fallback));
  const habit = HABIT.map((name) => candidates.indexOf(name)).filter((index) => index >= 0);
  const shares = blendShares(trial, heldOuts, habit.length > 0 ? habit : [standIn]);

  const blended = mix(shares, heldOuts, targets.length);
  const spreadOn = (side: "below" | "above") =>
    mix(
      shares,
      entrants.map(({ spread }) => spread?.[side]),
      targets.length,
    );
  const [below, above] = [spreadOn("below"), spreadOn("above")];
  const current = [...targets.keys()].filter(isCurrent);
  const errors = current.map((row) => ({
    error: known[row]! - blended[row]!,
    isRunning: examples[row]!.isRunning,
    below: below[row]!,
    above: above[row]!,
  }));
  const judged = current.filter((row) => !examples[row]!.isRunning);
  const inPlainUnits = (logs: Float64Array) => logs.map((log, row) => fromLog(log + examples[row]!.slowness, offset));
  const raeOf = (predicted: Float64Array) =>
    relativeAbsoluteError(
      judged.map((row) => values[row]!),
      judged.map((row) => predicted[row]!),
    );
  return {
    estimator: {
      offset,
      isWhole: judged.filter((row) => Number.isInteger(values[row])).length >= 0.9 * judged.length,
      trend: trendFit.trend,
      members: servedMembers(entrants, shares, standIn, entry.forestOptions.trees),
      ...learnFromErrors(errors),
    },
    heldOut: inPlainUnits(blended),
    standings: candidates.map((learner, index) => ({
      learner,
      rae: raeOf(inPlainUnits(heldOuts[index]!)),
      share: shares[index]!,
    })),
  };
}

/** A blend averages over all its forests' trees, so each keeps only its share of them: predictions are then cheaper. */
function servedMembers(
  entrants: readonly Entrant[],
  shares: readonly number[],
  standIn: number,
  trees: number,
): Estimator["members"] {
  const rulesShare = sum(shares.filter((_, index) => !STAND_INS.includes(entrants[index]!.member.learner)));
  return [...new Set([standIn, ...shares.keys()])].flatMap((index) => {
    const { member } = entrants[index]!;
    const load = shares[index]! + (index === standIn ? rulesShare : 0);
    if (load === 0) return [];
    const kept = Math.max(MIN_SERVED_TREES, Math.ceil(load * trees));
    return [
      {
        member: "forest" in member ? { ...member, forest: member.forest.firstTrees(kept) } : member,
        share: shares[index]!,
      },
    ];
  });
}

/** A rule that hardly ever had an answer would win on its stand-in's merits. */
function hasRecord({ member, heldOut }: Entrant): boolean {
  const answered = heldOut.filter((value) => !Number.isNaN(value)).length;
  return STAND_INS.includes(member.learner) || answered >= Math.max(2, heldOut.length / 20);
}

function mix(
  shares: readonly number[],
  columns: readonly (Float64Array | undefined)[],
  rowCount: number,
): Float64Array {
  const total = new Float64Array(rowCount);
  columns.forEach((column, index) => {
    if (column) for (let row = 0; row < rowCount; row++) total[row]! += shares[index]! * (column[row]! || 0);
  });
  return total;
}
