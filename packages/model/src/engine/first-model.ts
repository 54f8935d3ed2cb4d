import type { TaskKey } from "@runcast/contract";
import { MIN_TRAINING_RUNS } from "../bounds.ts";
import { fitTrendForest } from "../learner/fit.ts";
import type { SucceededRun } from "../learner/job.ts";
import type { TaskModel } from "../learner/task-model.ts";
import { type ModelSettings, parametersOf } from "../settings.ts";
import type { TaskState } from "../state/task-state.ts";

const fitted = new WeakMap<object, TaskModel>();

/**
 * In a first run, a whole batch can start while its first model waits for a trainer. A trend on so few runs takes about
 * a millisecond, so whoever answers fits one meanwhile. It depends on the state alone, so all replicas agree.
 */
export function firstModelOf({ firstJob }: TaskState, key: TaskKey, settings: ModelSettings): TaskModel | undefined {
  if (!firstJob || firstJob.runs.length < MIN_TRAINING_RUNS || settings.twoStage) return undefined;
  if (!fitted.has(firstJob)) {
    const runs = (firstJob.runs as SucceededRun[]).toSorted((a, b) => a.finishedAtMs - b.finishedAtMs);
    const request = { key, reason: "growth" as const, running: firstJob.running };
    const parameters = { ...parametersOf(settings), remainderTrees: 0 };
    fitted.set(
      firstJob,
      fitTrendForest({ request, runs, timeouts: [], version: 0, seed: 0, settings: { ...settings, parameters } }),
    );
  }
  return fitted.get(firstJob);
}
