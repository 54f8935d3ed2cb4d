import {
  isSucceeded,
  type Prediction,
  type PredictionRequest,
  type TaskKey,
  type TaskType,
  taskTypeOf,
} from "@runcast/contract";
import { sightingOf } from "./context/context.ts";
import { typeKey } from "./context/own-history.ts";
import type {
  Digest,
  FinishedEntry,
  JournalEntry,
  Notice,
  RunningTask,
  TaskStatus,
  TrainingRequest,
} from "./journal.ts";
import { digestEvent, trainingRequest } from "./live/digest.ts";
import { type Forecast, forecastOf, type ModelLookup, sourceFor } from "./live/forecast.ts";
import { perResource, withOutcome } from "./live/limits.ts";
import { learnMachine } from "./live/machine-lessons.ts";
import { isDrifting, withModel, withRecovery, withTraining } from "./live/policy.ts";
import { State } from "./live/state.ts";
import { NEW_TRACK, withSuccess } from "./live/track.ts";
import { type ModelSettings, usesContext } from "./settings.ts";
import { MIN_TRAINING_RUNS } from "./train.ts";

/**
 * Everything that is known apart from the models: context, speed factors, rolling RAE and the drift policy.
 * It is a pure fold. The collector and `replay` digest each notice and apply the entry; replicas only apply.
 */
export class Knowledge {
  readonly #settings: ModelSettings;
  readonly #state: State;

  constructor(settings: ModelSettings, state = new State()) {
    this.#settings = settings;
    this.#state = state;
  }

  static restore(settings: ModelSettings, chunks: Iterable<string>): Knowledge {
    return new Knowledge(settings, State.restore(chunks));
  }

  /** Nothing may be applied while this is being read. */
  snapshot(): Iterable<string> {
    return this.#state.snapshot();
  }

  /** Changes nothing. */
  digest(notice: Notice, models: ModelLookup): Digest {
    if (notice.kind !== "event") return notice;
    return digestEvent(notice.event, notice.receivedAtMs, { state: this.#state, models, settings: this.#settings });
  }

  apply(entry: JournalEntry): void {
    const state = this.#state;
    switch (entry.kind) {
      case "started":
        return state.running.start(entry);
      case "finished":
        return this.#applyFinished(entry);
      case "published": {
        const track = state.tracks.get(entry.key);
        // A model can land after its task type was forgotten.
        if (track) state.setTrack(entry.key, withModel(track, entry.model));
        return;
      }
      case "forgotten":
        state.deleteTrack(entry.key);
        state.timelines.forget(typeKey(taskTypeOf(entry.key)));
        for (const { event } of state.running.at(Number.NEGATIVE_INFINITY, entry.key)) state.running.end(event);
    }
  }

  /** The one model that `digest` and `predict` may look up for this task type: its own, or a namesake's. */
  modelNeeded(type: TaskType): TaskKey | undefined {
    return sourceFor(this.#state, type);
  }

  forecast(request: PredictionRequest, models: ModelLookup): Forecast {
    return forecastOf(request, this.#state, models, this.#settings);
  }

  predict(request: PredictionRequest, models: ModelLookup): Prediction {
    return this.forecast(request, models).prediction;
  }

  /** A request to train now, outside the policy. */
  manualTraining(key: TaskKey, nowMs: number): TrainingRequest {
    const track = this.#state.tracks.get(key) ?? NEW_TRACK;
    return trainingRequest(key, "manual", track, nowMs, { state: this.#state, settings: this.#settings });
  }

  /** Without `nowMs`, a drift does not lapse with silence. */
  task(key: TaskKey, nowMs = 0): TaskStatus | undefined {
    const track = this.#state.tracks.get(key);
    if (!track) return undefined;
    const { samples, rollingRae, changePointsMs, model } = track;
    const drifting = isDrifting(track, nowMs);
    return {
      ...taskTypeOf(key),
      samples,
      rollingRae,
      drifting,
      changePointsMs,
      lastFinishedAtMs: track.recent.at(-1)?.atMs,
      model,
      limits: perResource((resource) => track.limits[resource].tally),
    };
  }

  tasks(nowMs?: number): TaskStatus[] {
    return Array.from(this.#state.tracks.keys(), (key) => this.task(key, nowMs)!);
  }

  running(nowMs: number): RunningTask[] {
    const state = this.#state;
    // A task that started before any of its type had finished is judged by those that have finished since.
    const typical = new Map<TaskKey, Prediction>();
    const typicalOf = (key: TaskKey) => {
      if ((state.tracks.get(key)?.samples ?? 0) < MIN_TRAINING_RUNS) return undefined;
      if (!typical.has(key))
        typical.set(
          key,
          this.predict(taskTypeOf(key), () => undefined),
        );
      return typical.get(key)!.quantiles;
    };
    return state.running.at(nowMs).map(({ key, event, startedAtMs, predicted = typicalOf(key) }) => {
      return { workflow: event.workflow, task: event.task, id: event.id, startedAtMs, predicted };
    });
  }

  #applyFinished({ key, run, receivedAtMs, miss, advised, training }: FinishedEntry): void {
    const state = this.#state;
    const { event } = run;
    const before = state.tracks.get(key) ?? NEW_TRACK;
    const track = { ...before, heardAtMs: receivedAtMs, limits: withOutcome(before.limits, event, advised) };
    state.running.end(event);
    if (!isSucceeded(event)) return state.setTrack(key, track);
    if (miss && event.machine && usesContext(this.#settings, "machines"))
      learnMachine(state.speeds, event.machine, miss, track.recent);
    if (!run.isStraggler) state.timelines.add(sightingOf(event, run.finishedAtMs));
    const next = withRecovery(withSuccess(track, run, event, miss, this.#settings), this.#settings);
    state.setTrack(key, training ? withTraining(next, training.reason, this.#settings) : next);
  }
}
