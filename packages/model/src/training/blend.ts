import { indexOfLeast } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { votes: voteCount, shortHistoryRows } = PARAMETERS.contest;

export interface Trial {
  /** In plain units. */
  actual: Float64Array;
  /** How much an error counts at each row. */
  stakes: Float64Array;
}

/** Absolute error in plain units, which is what RAE adds up. The prediction is the mean of `count` logs. */
export function lossOf({ actual, stakes }: Trial, logs: Float64Array, others?: Float64Array, count = 1): number {
  let loss = 0;
  for (let row = 0; row < actual.length; row++) {
    if (stakes[row] === 0) continue;
    loss += stakes[row]! * Math.abs(Math.exp((logs[row]! + (others ? others[row]! : 0)) / count) - actual[row]!);
  }
  return loss;
}

/**
 * Shares for each candidate, by Caruana's ensemble selection: each vote goes to the one that most lowers the
 * blend's held-out error. A few rows cannot tell luck from skill, so there the `favourite` gets votes for free. Rows
 * with the same features count once, since a forest can learn them by heart from one another.
 */
export function blendShares(
  trial: Trial,
  heldOut: readonly Float64Array[],
  favourite: number,
  distinctRows: number,
): number[] {
  const rowCount = trial.actual.length;
  const freeVotes = Math.floor((voteCount * shortHistoryRows) / (shortHistoryRows + distinctRows));
  const votes = heldOut.map(() => 0);
  const total = new Float64Array(rowCount);
  for (let cast = 0; cast < voteCount; cast++) {
    const winner =
      cast < freeVotes ? favourite : indexOfLeast(heldOut.map((logs) => lossOf(trial, logs, total, cast + 1)));
    votes[winner]!++;
    for (let row = 0; row < rowCount; row++) total[row]! += heldOut[winner]![row]!;
  }
  return votes.map((count) => count / voteCount);
}
