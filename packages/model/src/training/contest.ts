import type { ForestOptions, Table } from "@runcast/learners";
import type { Fit, TrainingSet } from "../candidates/candidate.ts";
import { CANDIDATES, type CandidateName } from "../candidates/list.ts";
import type { TrendInputs } from "../candidates/trend-fit.ts";
import { chooseOffset, fromLog, toLog } from "../numbers/log-scale.ts";
import { ascending, indexOfLeast, relativeAbsoluteError, sortedQuantile, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { Standing } from "../state/journal.ts";
import { blendShares, lossOf } from "./blend.ts";
import { learnFromErrors } from "./blend-errors.ts";
import type { Estimator, Member } from "./estimator.ts";
import { fitWithLowerBounds } from "./lower-bounds.ts";

/** It is hardly ever far from the best, so a short history leans on it. */
const FAVOURITE: CandidateName = "trend-forest";

export interface Contest
  extends TrendInputs,
    Pick<TrainingSet, "questions" | "isLowerBound" | "usageColumns" | "maxKnownInputs"> {
  /** The quantity to predict, for each row. */
  values: Float64Array;
  weights: Float64Array;
  isCurrent: readonly boolean[];
  candidates: readonly CandidateName[];
  forestOptions: ForestOptions & { trees: number };
}

export interface ContestResult {
  estimator: Estimator;
  /** The blend's prediction for each row, by members that were not fitted to it. */
  heldOut: Float64Array;
  standings: () => Standing[];
}

type Entrant = Fit<object> & { learner: CandidateName };

/** Fits every candidate, blends them by their held-out errors, and calibrates the blend on those errors. */
export function holdContest(contest: Contest): ContestResult {
  const { questions, values, isLowerBound, isCurrent } = contest;
  const offset = chooseOffset(values.filter((_, row) => !isLowerBound[row]));
  const known = values.map((value, row) => toLog(value, offset) - questions[row]!.slowness);
  const { targets, weights, trendFit } = fitWithLowerBounds(contest, known, contest.weights, isLowerBound);
  const set = { ...contest, targets, offset, trendFit, forestOptions: { ...contest.forestOptions, weights } };
  const entrants = contest.candidates
    .map((learner): Entrant => ({ learner, ...CANDIDATES[learner].fit(set) }))
    .filter(hasRecord);

  const trial = { actual: targets.map(Math.exp), stakes: weights.map((weight, row) => (isCurrent[row] ? weight : 0)) };
  const standIn = indexOfLeast(
    entrants.map((each) => (mayAbstain(each) ? Infinity : lossOf(trial, orElse(each.heldOut, trendFit.leftOut)))),
  );
  const fallback = orElse(entrants[standIn]!.heldOut, trendFit.leftOut);
  const heldOuts = entrants.map(({ heldOut }) => orElse(heldOut, fallback));
  const favourite = entrants.findIndex(({ learner }) => learner === FAVOURITE);
  const shares = blendShares(trial, heldOuts, favourite < 0 ? standIn : favourite, distinctRowsOf(contest.table));

  const mixed = (columnOf: (index: number) => Float64Array | undefined) => {
    const total = new Float64Array(values.length);
    shares.forEach((share, index) => {
      const column = share > 0 ? columnOf(index) : undefined;
      if (column) for (let row = 0; row < total.length; row++) total[row]! += share * (column[row]! || 0);
    });
    return total;
  };
  const blended = mixed((index) => heldOuts[index]);
  const below = mixed((index) => entrants[index]!.spread?.below);
  const above = mixed((index) => entrants[index]!.spread?.above);
  const current = [...values.keys()].filter((row) => isCurrent[row]);
  const errors = current.map((row) => ({
    error: known[row]! - blended[row]!,
    isLowerBound: isLowerBound[row]!,
    below: below[row]!,
    above: above[row]!,
  }));
  const judged = current.filter((row) => !isLowerBound[row]);
  const inPlainUnits = (logs: Float64Array, row: number) => fromLog(logs[row]! + questions[row]!.slowness, offset);
  const actual = judged.map((row) => values[row]!);
  const sorted = ascending(current.map((row) => targets[row]!));
  return {
    estimator: {
      offset,
      isWhole: actual.filter(Number.isInteger).length >= 0.9 * actual.length,
      usualRange: [sortedQuantile(sorted, 0.05), sortedQuantile(sorted, 0.95)],
      trend: trendFit.trend,
      members: servedMembers(entrants, shares, standIn, contest.forestOptions.trees),
      ...learnFromErrors(errors),
    },
    heldOut: blended.map((_, row) => inPlainUnits(blended, row)),
    standings: () =>
      entrants.map(({ learner }, index) => {
        const predicted = judged.map((row) => inPlainUnits(heldOuts[index]!, row));
        return { learner, rae: relativeAbsoluteError(actual, predicted), share: shares[index]! };
      }),
  };
}

function distinctRowsOf({ columns, rowCount }: Table): number {
  const fingerprints = new Float64Array(rowCount);
  columns.forEach((values, column) => {
    for (let row = 0; row < rowCount; row++) fingerprints[row]! += (values[row]! || 0) * Math.log(column + 2);
  });
  return new Set(fingerprints).size;
}

const mayAbstain = ({ learner }: Entrant) => CANDIDATES[learner].mayAbstain === true;

function orElse(own: Float64Array, other: Float64Array): Float64Array {
  return own.map((value, row) => (Number.isNaN(value) ? other[row]! : value));
}

/** A candidate that hardly ever had an answer would win on its stand-in's merits. */
function hasRecord(entrant: Entrant): boolean {
  const { heldOut } = entrant;
  return !mayAbstain(entrant) || heldOut.filter(Number.isFinite).length >= Math.max(2, heldOut.length / 20);
}

/** A blend averages over all its forests' trees, so each keeps only its share of them: predictions are then cheaper. */
function servedMembers(entrants: Entrant[], shares: number[], standIn: number, trees: number): Estimator["members"] {
  const abstainersShare = sum(shares.filter((_, index) => mayAbstain(entrants[index]!)));
  return [...new Set([standIn, ...shares.keys()])].flatMap((index) => {
    const load = shares[index]! + (index === standIn ? abstainersShare : 0);
    if (load === 0) return [];
    const member: Member = { learner: entrants[index]!.learner, ...entrants[index]!.fitted };
    member.forest &&= member.forest.firstTrees(Math.max(PARAMETERS.contest.minServedTrees, Math.ceil(load * trees)));
    return { member, share: shares[index]! };
  });
}
