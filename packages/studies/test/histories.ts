import { eventSchema } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";

export const SHARED = { maxRuns: 5000, seed: 1, threads: 1, folds: 4 };

/** Events of one task type. `describe` gets a seeded random source and the run's number. */
export function history(count: number, describe: (random: () => number, at: number) => object, task = "work") {
  const random = seededRandom(7);
  return Array.from({ length: count }, (_, at) =>
    eventSchema.parse({ id: `${task}-${at}`, task, ...describe(random, at) }),
  );
}
