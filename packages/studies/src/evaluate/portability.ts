import { seededRandom } from "@runcast/learners";
import { sampleOf } from "../sampling.ts";
import type { RunJob } from "../work/pool.ts";
import { defaultModelPredictions, type Rae, raeOf, type Trial } from "../work/scoring.ts";
import type { MethodOptions } from "./accuracy.ts";
import { type Hiding, MIN_RUNS_EACH_SIDE } from "./hiding.ts";

export const ADDED_RUNS = [0, 1, 2, 5, 10, 25, 100];

export interface PortabilityPoint {
  hidden: string;
  name: string;
  addedRuns: number;
  /** One RAE per repeat. */
  twoStageForest: Rae[];
  defaultModel: Rae[];
}

/** Pham et al.'s Figure 2. Like them, it does not cluster: the new machine's few runs would be a cluster of their own. */
export async function portability(
  run: RunJob,
  plans: readonly Hiding[],
  options: { repeats: number; seed: number } & Pick<MethodOptions, "stage2Training">,
): Promise<PortabilityPoint[]> {
  const { repeats, seed, stage2Training } = options;

  async function repeatOnce(types: Hiding["types"], addedRuns: number, repeat: number) {
    const trials = types.map(({ history, type, known, unknown }): Trial => {
      const shuffled = sampleOf(unknown, unknown.length, seededRandom(seed + repeat));
      const train = [...known, ...shuffled.slice(0, addedRuns)].sort((a, b) => a - b);
      return { history, folds: [{ type, train, test: shuffled.slice(addedRuns) }] };
    });
    const forestRae = async (trial: Trial) => {
      const method = { learner: "forest", withUsage: true, stage2Training };
      return raeOf(trial, [(await run("published", trial.folds[0]!, method)).predicted]);
    };
    const [ours, forest] = await Promise.all([
      defaultModelPredictions(run, trials),
      Promise.all(trials.map(forestRae)),
    ]);
    return { ours: trials.map((trial, at) => raeOf(trial, ours[at]!)), forest };
  }

  async function pointsAt({ hidden, types: all }: Hiding, addedRuns: number): Promise<PortabilityPoint[]> {
    const types = all.filter(({ unknown }) => unknown.length - addedRuns >= MIN_RUNS_EACH_SIDE);
    if (types.length === 0) return [];
    // With nothing added there is nothing to draw again.
    const length = addedRuns === 0 ? 1 : repeats;
    const results = await Promise.all(Array.from({ length }, (_, repeat) => repeatOnce(types, addedRuns, repeat)));
    return types.map(({ history }, at) => ({
      hidden,
      name: history.name,
      addedRuns,
      twoStageForest: results.map(({ forest }) => forest[at]!),
      defaultModel: results.map(({ ours }) => ours[at]!),
    }));
  }

  return (await Promise.all(plans.flatMap((plan) => ADDED_RUNS.map((count) => pointsAt(plan, count))))).flat();
}
