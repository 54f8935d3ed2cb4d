import { median } from "../numbers/statistics.ts";
import type { Candidate } from "./candidate.ts";

/** The median of all runs. */
export const overallMedian: Candidate<{ level: number }> = {
  fit({ targets }) {
    const sorted = targets.toSorted();
    const level = median(sorted);
    const withoutLow = median(sorted.subarray(1));
    const withoutHigh = median(sorted.subarray(0, -1));
    const heldOut = targets.map((target) => (target < level ? withoutLow : target > level ? withoutHigh : level));
    return { fitted: { level }, heldOut };
  },
  ask: ({ level }) => level,
};
