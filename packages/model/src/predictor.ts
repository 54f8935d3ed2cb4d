import {
  isSucceeded,
  type Prediction,
  type PredictionRequest,
  type SucceededEvent,
  type TaskEvent,
  type TaskKey,
} from "@runcast/contract";
import { statedSpan } from "./event-time.ts";
import { speedsFromHistories } from "./fit/history-speeds.ts";
import { AGELESS_MS, type Run } from "./journal.ts";
import { Knowledge } from "./knowledge.ts";
import type { Forecast } from "./live/forecast.ts";
import { State } from "./live/state.ts";
import { type ModelSettings, type ModelSettingsInput, modelSettingsSchema, usesContext } from "./settings.ts";
import type { TaskModel } from "./task-model.ts";
import { train } from "./train.ts";

type Histories = Map<TaskKey, (Run & { event: SucceededEvent })[]>;

/** Predicts from a fixed history, with no servers. A task type is trained when it is first asked about. */
export class Predictor {
  readonly #knowledge: Knowledge;
  readonly #histories: Histories;
  readonly #settings: ModelSettings;
  readonly #models = new Map<TaskKey, TaskModel | undefined>();

  private constructor(knowledge: Knowledge, histories: Histories, settings: ModelSettings) {
    this.#knowledge = knowledge;
    this.#histories = histories;
    this.#settings = settings;
  }

  static fromHistory(events: Iterable<TaskEvent>, settingsInput: ModelSettingsInput = {}): Predictor {
    const settings = modelSettingsSchema.parse(settingsInput);
    const state = new State();
    const knowledge = new Knowledge(settings, state);
    const histories: Histories = new Map();
    const notices = distinctFinished(events)
      .map((event) => ({ kind: "event" as const, event, receivedAtMs: statedSpan(event)?.finishedAtMs ?? AGELESS_MS }))
      .sort((a, b) => a.receivedAtMs - b.receivedAtMs);
    for (const notice of notices) {
      const entry = knowledge.digest(notice, () => undefined);
      knowledge.apply(entry);
      if (entry.kind !== "finished" || !isSucceeded(notice.event)) continue;
      const history = histories.get(entry.key) ?? [];
      history.push({ ...entry.run, event: notice.event });
      histories.set(entry.key, history);
    }
    if (usesContext(settings, "machines")) state.speeds = speedsFromHistories([...histories.values()]);
    return new Predictor(knowledge, histories, settings);
  }

  forecast(request: PredictionRequest): Forecast {
    return this.#knowledge.forecast(request, (key) => this.model(key));
  }

  predict(request: PredictionRequest): Prediction {
    return this.forecast(request).prediction;
  }

  model(key: TaskKey): TaskModel | undefined {
    if (!this.#models.has(key)) {
      const request = this.#knowledge.manualTraining(key, AGELESS_MS);
      this.#models.set(
        key,
        train({ request, runs: this.#histories.get(key) ?? [], version: 1, settings: this.#settings }).model,
      );
    }
    return this.#models.get(key);
  }
}

/** The first end of each attempt, as the collector would keep. */
export function distinctFinished(events: Iterable<TaskEvent>): TaskEvent[] {
  const byId = new Map<string, TaskEvent>();
  for (const event of events) {
    const id = JSON.stringify([event.workflow, event.id]);
    if (event.status !== "running" && !byId.has(id)) byId.set(id, event);
  }
  return [...byId.values()];
}
