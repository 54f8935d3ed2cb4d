import { type TaskKey, taskTypeOf } from "@runcast/contract";
import type { ModelSummary } from "../learner/task-model.ts";
import { MachineSpeeds } from "../machines/speeds.ts";

/** Nextflow names a task by its path of subworkflows, which differs between pipelines. The last part is the tool. */
export function bareName(task: string): string {
  return task.slice(task.lastIndexOf(":") + 1).toLowerCase();
}

/**
 * All that workflows know of one another. It follows from each task type's latest published summary, in whatever order
 * those come, so it is the same however the workflows are spread over shards.
 */
export class Shared {
  readonly speeds = new MachineSpeeds();
  /** By bare name: the runs that each task type's model has seen. */
  readonly #namesakes = new Map<string, Map<TaskKey, number>>();

  publish(key: TaskKey, { trainedOnRuns, machines = [] }: Pick<ModelSummary, "trainedOnRuns" | "machines">): void {
    const name = bareName(taskTypeOf(key).task);
    if (!this.#namesakes.has(name)) this.#namesakes.set(name, new Map());
    this.#namesakes.get(name)!.set(key, trainedOnRuns);
    this.speeds.set(key, machines);
  }

  forget(key: TaskKey): void {
    const name = bareName(taskTypeOf(key).task);
    const namesakes = this.#namesakes.get(name);
    if (namesakes?.delete(key) && namesakes.size === 0) this.#namesakes.delete(name);
    this.speeds.set(key, []);
  }

  /** The task type of this name, in any workflow, whose model has seen the most runs. */
  namesakeOf(task: string): TaskKey | undefined {
    let [best, most]: [TaskKey | undefined, number] = [undefined, 0];
    for (const [key, runs] of this.#namesakes.get(bareName(task)) ?? []) {
      if (runs > most || (runs === most && key < best!)) [best, most] = [key, runs];
    }
    return best;
  }
}
