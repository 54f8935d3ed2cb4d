import {
  hasEnded,
  type Prediction,
  type PredictionRequest,
  type TaskEvent,
  type TaskKey,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { AGELESS_MS, statedSpan } from "../features/event-time.ts";
import type { TrainingRequest } from "../learner/job.ts";
import type { TaskModel } from "../learner/task-model.ts";
import { MACHINE_LEVELS, machineLabel } from "../machines/effects.ts";
import { type ModelSettingsInput, modelSettingsSchema } from "../settings.ts";
import { bareName } from "../state/shared.ts";
import { Engine } from "./engine.ts";
import type { Forecast } from "./forecast.ts";
import { train } from "./train.ts";

/** The engine after an import of a fixed history. Training that is due is put off until an answer depends on it. */
export class Predictor {
  readonly #engine: Engine;
  readonly #due = new Map<TaskKey, TrainingRequest>();
  /** By machine label: the task types that ran there, and have yet to say how fast it is. */
  readonly #witnesses = new Map<string, Set<TaskKey>>();

  private constructor(engine: Engine) {
    this.#engine = engine;
  }

  static fromHistory(events: Iterable<TaskEvent>, settings: ModelSettingsInput = {}): Predictor {
    const predictor = new Predictor(new Engine(modelSettingsSchema.parse(settings)));
    const dated = distinctFinished(events).map((event) => ({
      event,
      atMs: statedSpan(event)?.finishedAtMs ?? AGELESS_MS,
    }));
    for (const { event, atMs } of dated.sort((a, b) => a.atMs - b.atMs)) predictor.#import(event, atMs);
    return predictor;
  }

  get knowledge() {
    return this.#engine.knowledge;
  }

  forecast(request: PredictionRequest): Forecast {
    const key = taskKey(request);
    if (!this.model(key) && !this.knowledge.task(key)?.samples) {
      const name = bareName(request.task);
      for (const other of this.#due.keys()) if (bareName(taskTypeOf(other).task) === name) this.model(other);
    }
    for (const label of labelsOf(request)) {
      for (const witness of this.#witnesses.get(label) ?? []) this.model(witness);
      this.#witnesses.delete(label);
    }
    return this.#engine.forecast(request);
  }

  predict(request: PredictionRequest): Prediction {
    return this.forecast(request).prediction;
  }

  model(key: TaskKey): TaskModel | undefined {
    const request = this.#due.get(key);
    if (this.#due.delete(key)) this.#engine.publish(key, train(this.#engine.jobFor(request!)));
    return this.#engine.modelOf(key);
  }

  #import(event: TaskEvent, atMs: number): void {
    for (const request of this.#engine.learn({ ...event, imported: true }, atMs)) this.#due.set(request.key, request);
    for (const label of labelsOf(event))
      this.#witnesses.set(label, (this.#witnesses.get(label) ?? new Set<TaskKey>()).add(taskKey(event)));
  }
}

function labelsOf({ machine }: Pick<TaskEvent, "machine">): string[] {
  return MACHINE_LEVELS.flatMap((level) => machineLabel(level, machine) ?? []);
}

/** The first end of each attempt, as the collector would keep. */
export function distinctFinished(events: Iterable<TaskEvent>): TaskEvent[] {
  const byId = new Map<string, TaskEvent>();
  for (const event of events) {
    const id = JSON.stringify([event.workflow, event.id]);
    if (hasEnded(event) && !event.queueOnly && !byId.has(id)) byId.set(id, event);
  }
  return [...byId.values()];
}
