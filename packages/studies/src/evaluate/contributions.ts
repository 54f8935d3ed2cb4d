import { grouped, matches, usefulParameters } from "../parameters.ts";
import { SMALL_FOREST } from "../work/learners.ts";
import type { RunJob } from "../work/pool.ts";
import { difference, regressionRae, type Trial } from "../work/scoring.ts";

/** Also left out together, since their members often stand in for each other. */
const FAMILIES = ["inputs.*", "machine.*", "usage.*"];

export interface Contribution {
  /** A name, or a pattern such as `machine.*`. */
  parameter: string;
  knownBeforeRun: boolean;
  /** How much the forest's RAE rises without the parameter. */
  raeRise: number | null;
}

/**
 * Refits a small forest without each parameter in turn. A pre-runtime parameter is taken from a forest that has no usage,
 * since the run's measured CPU time would stand in for any of them.
 */
export async function contributionsOf(run: RunJob, trial: Trial): Promise<Contribution[]> {
  const { preRuntime, usage } = usefulParameters(trial.history.runs);
  const raeWith = (features: string[]) =>
    regressionRae(run, trial, { learner: "forest", setting: SMALL_FOREST, features });

  async function leaveOut(names: string[], features: string[], knownBeforeRun: boolean) {
    if (names.length === 0) return [];
    const families = FAMILIES.filter((family) => names.filter((name) => matches(family, name)).length > 1);
    const parameters = [...families, ...names];
    const rest = parameters.map((parameter) => features.filter((name) => !matches(parameter, name)));
    const [withAll = null, ...without] = await Promise.all([features, ...rest].map(raeWith));
    return parameters
      .map((parameter, at) => ({ parameter, knownBeforeRun, raeRise: difference(without[at]!, withAll) }))
      .sort((a, b) => (b.raeRise ?? 0) - (a.raeRise ?? 0));
  }

  const both = [leaveOut(grouped(preRuntime), preRuntime, true), leaveOut(usage, [...preRuntime, ...usage], false)];
  return (await Promise.all(both)).flat();
}
