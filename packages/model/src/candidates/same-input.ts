import { namesItsWork, workHash } from "../features/features.ts";
import { groupBy } from "../numbers/collections.ts";
import { median } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { Candidate } from "./candidate.ts";

const { repeatsRemembered } = PARAMETERS.contest;

/** The paper's "if executed before, use the history": a table of the medians of the same work. */
export const sameInput: Candidate<{ known: Map<number, number> }> = {
  mayAbstain: true,
  fit({ questions, targets, isLowerBound, maxKnownInputs }) {
    const heldOut = new Float64Array(targets.length).fill(NaN);
    const known: [number, number][] = [];
    const medianOf = (rows: number[]) => median(rows.map((row) => targets[row]!));
    const usable = [...targets.keys()].filter((row) => !isLowerBound[row] && namesItsWork(questions[row]!.spec));
    for (const [work, rows] of groupBy(usable, (row) => workHash(questions[row]!.spec))) {
      known.push([work, medianOf(rows.slice(-repeatsRemembered))]);
      if (rows.length === 1) continue;
      rows.forEach((row, position) => {
        const from = Math.max(0, position - repeatsRemembered);
        heldOut[row] = medianOf(rows.slice(from, from + repeatsRemembered + 1).filter((other) => other !== row));
      });
    }
    return { fitted: { known: new Map(known.slice(-maxKnownInputs)) }, heldOut };
  },
  ask: ({ known }, { question }) => known.get(workHash(question.spec)) ?? NaN,
};
