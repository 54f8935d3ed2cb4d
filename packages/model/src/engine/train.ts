import type { Backtest } from "../state/journal.ts";
import { fitChallenger, type Trained } from "../training/challenger.ts";
import type { TrainingJob } from "../training/job.ts";
import { backtest, type Rescored } from "./backtest.ts";
import { withLateUpstream } from "./late-upstream.ts";

export interface TrainingResult extends Trained {
  /** Where there was a backlog: for the notice that publishes the model, and for charts of the latest runs. */
  backtest?: Backtest;
  rescored?: Rescored[];
}

/** All that a trainer does for one request. */
export function train(given: TrainingJob): TrainingResult {
  const job = withLateUpstream(given);
  if (job.request.backlogSince === undefined) return fitChallenger(job);
  const scored = backtest(job);
  const { sinceMs, drift, recent } = scored.backtest;
  const known = job.request.changePointsMs;
  const changePointsMs =
    recent.length === 0 ? known : [...known.filter((atMs) => atMs < sinceMs), ...drift.changePointsMs];
  return { ...fitChallenger({ ...job, request: { ...job.request, changePointsMs } }), ...scored };
}
