import { isSucceeded, type Prediction, type PredictionRequest, type TaskEvent, type TaskKey } from "@runcast/contract";
import {
  Knowledge,
  MAX_TRAINING_RUNS,
  type ModelSettings,
  type Run,
  type TaskModel,
  type TrainingRequest,
  train,
} from "@runcast/model";

export interface TrainingCost {
  growth: number;
  drift: number;
  /** Trainings whose model lost to the serving one. */
  unpublished: number;
  /** Runs fitted, summed over all trainings. */
  rows: number;
}

/** The collector, the trainer and the predictor in one object, with training that takes no time. */
export class LocalLoop {
  readonly knowledge: Knowledge;
  readonly trainings: TrainingCost = { growth: 0, drift: 0, unpublished: 0, rows: 0 };
  readonly #settings: ModelSettings;
  readonly #models = new Map<TaskKey, TaskModel>();
  readonly #histories = new Map<TaskKey, Run[]>();
  readonly #lookUp = (key: TaskKey) => this.#models.get(key);

  constructor(settings: ModelSettings) {
    this.knowledge = new Knowledge(settings);
    this.#settings = settings;
  }

  predict(request: PredictionRequest): Prediction {
    return this.knowledge.predict(request, this.#lookUp);
  }

  learn(event: TaskEvent, receivedAtMs: number): void {
    const entry = this.knowledge.digest({ kind: "event", event, receivedAtMs }, this.#lookUp);
    this.knowledge.apply(entry);
    if (entry.kind !== "finished" || !isSucceeded(event)) return;
    const runs = this.#histories.get(entry.key) ?? [];
    runs.splice(runs.findLastIndex(({ finishedAtMs }) => finishedAtMs <= entry.run.finishedAtMs) + 1, 0, entry.run);
    this.#histories.set(entry.key, runs);
    if (entry.training) this.#train(entry.training, runs);
  }

  #train(request: TrainingRequest, runs: Run[]): void {
    const serving = this.#models.get(request.key);
    const version = (serving?.summary.version ?? 0) + 1;
    const { model } = train({ request, runs, serving, version, settings: this.#settings });
    this.trainings[request.reason === "drift" ? "drift" : "growth"]++;
    this.trainings.rows += Math.min(runs.length, MAX_TRAINING_RUNS);
    if (!model) {
      this.trainings.unpublished++;
      return;
    }
    this.#models.set(request.key, model);
    this.knowledge.apply({ kind: "published", key: request.key, model: model.summary });
  }
}
