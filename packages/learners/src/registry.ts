import { forestLearner } from "./forest/forest.ts";
import type { Learner } from "./learner.ts";

const LEARNERS = [forestLearner()];

export const LEARNER_NAMES: readonly string[] = LEARNERS.map(({ name }) => name);

/** The learner with its default settings. */
export function learnerNamed(name: string): Learner {
  const learner = LEARNERS.find((candidate) => candidate.name === name);
  if (!learner) throw new RangeError(`Unknown learner "${name}". Choose from: ${LEARNER_NAMES.join(", ")}`);
  return learner;
}
