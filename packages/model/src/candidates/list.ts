import { RECENT_FEATURE, REPEAT_FEATURE } from "../context/own-history.ts";
import type { Candidate } from "./candidate.ts";
import { forest, secondStage, trendForest } from "./forests.ts";
import { fromContext } from "./from-context.ts";
import { overallMedian } from "./median.ts";
import { sameInput } from "./same-input.ts";
import { trend } from "./trend.ts";

/** The simplest come first, and win a tie. Stored models and predictions use these names. */
const LIST = {
  median: overallMedian,
  "recent-median": fromContext(RECENT_FEATURE),
  "last-repeats": fromContext(REPEAT_FEATURE),
  "same-input": sameInput,
  trend,
  "trend-forest": trendForest,
  forest,
  "two-stage": secondStage,
};

export type CandidateName = keyof typeof LIST;
export const CANDIDATES: Record<CandidateName, Candidate> = LIST;
export const CANDIDATE_NAMES = Object.keys(LIST) as CandidateName[];
