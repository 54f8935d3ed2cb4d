import type { SucceededEvent } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { sum } from "@runcast/model";
import { type TaskHistory, unknownName } from "../history.ts";
import { sampleOf, splitBy } from "../sampling.ts";
import type { RunJob } from "../work/pool.ts";
import { defaultModelRaes, type Rae, raeOf, type Trial } from "../work/scoring.ts";
import type { MethodOptions } from "./accuracy.ts";

export const ADDED_RUNS = [0, 1, 2, 5, 10, 25, 100];
/** Fewer runs than this, left to test on or to learn from, would make the RAE noise. */
const MIN_RUNS_EACH_SIDE = 10;

export interface PortabilityOptions {
  field: "provider" | "type";
  /** Each value in turn when absent. */
  value?: string;
  repeats: number;
  /** Studies only this many task types, those with the most total time. */
  maxTypes: number;
}

export interface PortabilityPoint {
  hidden: string;
  name: string;
  addedRuns: number;
  /** One RAE per repeat. */
  twoStageForest: Rae[];
  defaultModel: Rae[];
}

export interface Hiding {
  hidden: string;
  types: { history: TaskHistory; type: number; known: number[]; unknown: number[] }[];
}

/** Which task types can be studied for each hidden provider or machine type. Throws if none can. */
export function planHiding(
  histories: readonly TaskHistory[],
  { field, value, maxTypes }: PortabilityOptions,
): Hiding[] {
  const valueOf = (run: SucceededEvent) => run.machine?.[field];
  const present = new Set(histories.flatMap(({ runs }) => runs.map(valueOf)));
  const values = [...present].filter((each) => each !== undefined).sort();
  if (value !== undefined && !present.has(value)) throw unknownName(`machine.${field}`, value, values);

  const totalSeconds = ({ runs }: TaskHistory) => sum(runs.map((run) => run.durationSeconds));
  const plans = (value === undefined ? values : [value]).map((hidden) => {
    const types = histories
      .map((history, type) => {
        const { train, test } = splitBy(history.runs.length, (at) => valueOf(history.runs[at]!) === hidden);
        return { history, type, known: train, unknown: test };
      })
      .filter(({ known, unknown }) => Math.min(known.length, unknown.length) >= MIN_RUNS_EACH_SIDE)
      .sort((a, b) => totalSeconds(b.history) - totalSeconds(a.history));
    return { hidden, types: types.slice(0, maxTypes) };
  });
  const possible = plans.filter(({ types }) => types.length > 0);
  if (possible.length > 0) return possible;
  throw new Error(
    `too few runs: portability needs a task type with ${MIN_RUNS_EACH_SIDE} runs on ${value ?? `one machine.${field}`} and as many elsewhere`,
  );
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
    const [ours, forest] = await Promise.all([defaultModelRaes(run, trials), Promise.all(trials.map(forestRae))]);
    return { ours, forest };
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
