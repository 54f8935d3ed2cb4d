import { type PredictionRequest, type TaskEvent, type TaskKey, taskKey, taskTypeOf } from "@runcast/contract";
import type { Run, TrainingJob, TrainingRequest } from "../learner/job.ts";
import type { TaskModel } from "../learner/task-model.ts";
import type { ModelSettings } from "../settings.ts";
import { isOneOffKey } from "../state/journal.ts";
import { Shared } from "../state/shared.ts";
import type { Forecast, ModelLookup } from "./forecast.ts";
import { Knowledge } from "./knowledge.ts";
import type { TrainingResult } from "./train.ts";

/**
 * The whole system in one object, with maps where the services have Redis. Its driver decides when training that is due
 * gets done, as the trainer's queue does.
 */
export class Engine {
  readonly knowledge: Knowledge;
  readonly shared = new Shared();
  readonly #settings: ModelSettings;
  readonly #models = new Map<TaskKey, TaskModel>();
  readonly #histories = new Map<TaskKey, Run[]>();
  readonly modelOf: ModelLookup = (key) => this.#models.get(key);

  constructor(settings: ModelSettings) {
    this.knowledge = new Knowledge(settings);
    this.#settings = settings;
  }

  /** The predictor's part. */
  forecast(request: PredictionRequest): Forecast {
    return this.knowledge.forecast(request, this.modelOf, this.shared);
  }

  /** The collector's part. Gives the training that the event has made due. */
  learn(event: TaskEvent, receivedAtMs: number): TrainingRequest[] {
    const entry = this.knowledge.digest({ kind: "event", event, receivedAtMs }, this.modelOf, this.shared);
    this.knowledge.apply(entry);
    if (entry.kind !== "finished" || isOneOffKey(entry.key)) return [];
    const runs = this.#histories.get(entry.key) ?? [];
    runs.splice(runs.findLastIndex(({ finishedAtMs }) => finishedAtMs <= entry.run.finishedAtMs) + 1, 0, entry.run);
    this.#histories.set(entry.key, runs);
    return [entry.training ?? [], entry.downstreamTraining ?? []].flat();
  }

  /** What the trainer reads for a request. Give it to `train` before anything more is learned. */
  jobFor(request: TrainingRequest): TrainingJob {
    const serving = this.#models.get(request.key);
    const runs = this.#histories.get(request.key) ?? [];
    const { workflow } = taskTypeOf(request.key);
    const upstreamRuns = request.lateUpstream?.flatMap(
      (task) => this.#histories.get(taskKey({ workflow, task })) ?? [],
    );
    return {
      request,
      runs,
      upstreamRuns,
      serving,
      version: (serving?.summary.version ?? 0) + 1,
      settings: this.#settings,
    };
  }

  publish(key: TaskKey, { model, backtest }: TrainingResult): void {
    if (!model) return;
    this.#models.set(key, model);
    this.shared.publish(key, model.summary);
    this.knowledge.apply({ kind: "published", key, model: model.summary, backtest });
  }
}
