const VOTES = 10;
/** With this many rows, half of the votes go by habit rather than by the evidence. */
const SHORT_HISTORY_ROWS = 50;

export interface Trial {
  /** Log scale. */
  targets: Float64Array;
  /** How much an error of one unit of exp(target) counts at each row. */
  stakes: Float64Array;
}

/** Absolute error in plain units, which is what RAE adds up. */
export function lossOf({ targets, stakes }: Trial, predictionAt: (row: number) => number): number {
  let loss = 0;
  for (let row = 0; row < targets.length; row++) {
    if (stakes[row] !== 0) loss += stakes[row]! * Math.abs(Math.exp(predictionAt(row)) - Math.exp(targets[row]!));
  }
  return loss;
}

/**
 * Shares for each candidate, by Caruana's ensemble selection: each vote goes to the one that most lowers the
 * blend's held-out error. A few rows cannot tell luck from skill, so there the `habit` candidates get votes for free.
 */
export function blendShares(trial: Trial, heldOut: readonly Float64Array[], habit: readonly number[]): number[] {
  const rowCount = trial.targets.length;
  const freeVotes = Math.floor((VOTES * SHORT_HISTORY_ROWS) / (SHORT_HISTORY_ROWS + rowCount));
  const votes = heldOut.map(() => 0);
  const total = new Float64Array(rowCount);
  for (let cast = 0; cast < VOTES; cast++) {
    const lossWith = (candidate: Float64Array) => lossOf(trial, (row) => (total[row]! + candidate[row]!) / (cast + 1));
    const winner = cast < freeVotes ? habit[cast % habit.length]! : indexOfLeast(heldOut.map(lossWith));
    votes[winner]!++;
    for (let row = 0; row < rowCount; row++) total[row]! += heldOut[winner]![row]!;
  }
  return votes.map((count) => count / VOTES);
}

/** The first of any that tie within rounding, so that the simpler candidate wins. */
export function indexOfLeast(losses: readonly number[]): number {
  const least = Math.min(...losses);
  return Math.max(
    0,
    losses.findIndex((loss) => loss <= least * (1 + 1e-9)),
  );
}
