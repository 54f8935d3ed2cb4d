import { toLog } from "../numbers/log-scale.ts";
import type { Candidate, Question } from "./candidate.ts";

/** Answers with a duration that the context holds, such as the median of the latest runs. */
export function fromContext(feature: string): Candidate {
  const answer = ({ context, slowness }: Question, offset: number) => toLog(context[feature] ?? NaN, offset) - slowness;
  return {
    mayAbstain: true,
    fit: ({ questions, offset }) => ({
      fitted: {},
      heldOut: new Float64Array(questions.map((question) => answer(question, offset))),
    }),
    ask: (_, { question, offset }) => answer(question, offset),
  };
}
