import { CANDIDATE_NAMES, type CandidateName } from "../candidates/list.ts";
import { PARAMETERS } from "../parameters.ts";
import type { ModelSummary, Standing, TrainingReason } from "../state/journal.ts";

const { minRuns, levelledOff, flatLosses: lossesToRest, growthToReturn } = PARAMETERS.resting;

/** Only these cost enough to be worth resting. The trend with a forest always runs. */
const COSTLY: readonly string[] = ["forest", "two-stage"];

/** Leaves out losers that have stopped improving (Miu and Missier's elbow). Drift, or an operator, brings them back. */
export function candidatesFor(
  serving: ModelSummary | undefined,
  reason: TrainingReason,
  runCount: number,
): CandidateName[] {
  const isResting = ({ restingSinceRuns }: Standing) =>
    reason === "growth" && restingSinceRuns !== undefined && runCount < growthToReturn * restingSinceRuns;
  return CANDIDATE_NAMES.filter((name) => !serving?.contest.some((last) => last.learner === name && isResting(last)));
}

export function standingsAfter(
  serving: ModelSummary | undefined,
  standings: readonly Standing[],
  runCount: number,
): Standing[] {
  return CANDIDATE_NAMES.flatMap((name): Standing[] => {
    const [last, now] = [serving?.contest, standings].map((list) => list?.find(({ learner }) => learner === name));
    if (!now) return last?.restingSinceRuns === undefined ? [] : [last];
    const isFlat = last !== undefined && (now.rae ?? 0) >= (1 - levelledOff) * (last.rae ?? 0);
    if (!COSTLY.includes(name) || now.share > 0 || !isFlat || runCount < minRuns) return [now];
    const flatLosses = (last?.restingSinceRuns === undefined ? (last?.flatLosses ?? 0) : 0) + 1;
    return [{ ...now, flatLosses, restingSinceRuns: flatLosses >= lossesToRest ? runCount : undefined }];
  });
}
