import type { ModelSummary, Standing, TrainingReason } from "../journal.ts";
import type { CandidateName } from "./candidates.ts";
import { DURATION_CANDIDATES } from "./view.ts";

/** Only these cost enough to be worth resting. The trend with a forest always runs. */
const COSTLY: readonly string[] = ["forest", "two-stage"];
const MIN_RUNS_TO_REST = 100;
/** A loser whose error fell by less than this share since the last contest is past its learning curve's elbow. */
const LEVELLED_OFF = 0.02;
const FLAT_LOSSES_TO_REST = 3;
/** A resting candidate is tried again once the history is this many times longer. */
const GROWTH_TO_RETURN = 4;

/** Leaves out losers that have stopped improving (Miu and Missier's elbow). Drift, or an operator, brings them back. */
export function candidatesFor(
  serving: ModelSummary | undefined,
  reason: TrainingReason,
  runCount: number,
): CandidateName[] {
  const isResting = ({ restingSinceRuns }: Standing) =>
    reason === "growth" && restingSinceRuns !== undefined && runCount < GROWTH_TO_RETURN * restingSinceRuns;
  return DURATION_CANDIDATES.filter(
    (name) => !serving?.contest.some((last) => last.learner === name && isResting(last)),
  );
}

export function standingsAfter(
  serving: ModelSummary | undefined,
  standings: readonly Standing[],
  runCount: number,
): Standing[] {
  return DURATION_CANDIDATES.flatMap((name): Standing[] => {
    const [last, now] = [serving?.contest, standings].map((list) => list?.find(({ learner }) => learner === name));
    if (!now) return last?.restingSinceRuns === undefined ? [] : [last];
    const isFlat = last !== undefined && (now.rae ?? 0) >= (1 - LEVELLED_OFF) * (last.rae ?? 0);
    if (!COSTLY.includes(name) || now.share > 0 || !isFlat || runCount < MIN_RUNS_TO_REST) return [now];
    const flatLosses = (last?.restingSinceRuns === undefined ? (last?.flatLosses ?? 0) : 0) + 1;
    return [{ ...now, flatLosses, restingSinceRuns: flatLosses >= FLAT_LOSSES_TO_REST ? runCount : undefined }];
  });
}
