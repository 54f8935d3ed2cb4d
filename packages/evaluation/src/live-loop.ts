import type { TaskEvent, TaskKey } from "@runcast/contract";
import {
  Engine,
  MAX_TRAINING_RUNS,
  type ModelSettings,
  type TrainingJob,
  type TrainingRequest,
  type TrainingResult,
  train,
} from "@runcast/model";

export interface TrainingCost {
  growth: number;
  drift: number;
  /** Runs fitted, summed over all trainings. */
  rows: number;
}

export interface LoopOptions {
  /** How long a training takes on the events' clock. */
  trainingMs?: number;
  /** Stands in for `train`. */
  fit?: (job: TrainingJob) => TrainingResult;
}

interface UnderWay {
  readyAtMs: number;
  result: TrainingResult;
  /** What fell due meanwhile. As in the trainer's queue, only the latest request waits. */
  next?: TrainingRequest;
}

/** Drives the engine on the events' own clock, and plays the trainer's queue. */
export class LiveLoop {
  readonly engine: Engine;
  readonly trainings: TrainingCost = { growth: 0, drift: 0, rows: 0 };
  readonly #trainingMs: number;
  readonly #fit: NonNullable<LoopOptions["fit"]>;
  /** In order of their end, since all take as long. */
  readonly #underWay = new Map<TaskKey, UnderWay>();

  constructor(settings: ModelSettings, { trainingMs = 0, fit = train }: LoopOptions = {}) {
    this.engine = new Engine(settings);
    this.#trainingMs = trainingMs;
    this.#fit = fit;
  }

  learn(event: TaskEvent, atMs: number): void {
    this.advanceTo(atMs);
    for (const request of this.engine.learn(event, atMs)) {
      const underWay = this.#underWay.get(request.key);
      if (underWay) underWay.next = underWay.next?.reason === "drift" ? { ...request, reason: "drift" } : request;
      else this.#begin(request, atMs);
    }
    this.advanceTo(atMs);
  }

  /** Publishes the models that are ready by then. */
  advanceTo(atMs: number): void {
    for (const [key, { readyAtMs, result, next }] of this.#underWay) {
      if (readyAtMs > atMs) return;
      this.#underWay.delete(key);
      this.engine.publish(key, result);
      if (next) this.#begin(next, readyAtMs);
    }
  }

  #begin(request: TrainingRequest, atMs: number): void {
    const job = this.engine.jobFor(request);
    const result = this.#fit(job);
    this.trainings[request.reason === "drift" ? "drift" : "growth"]++;
    this.trainings.rows += Math.min(job.runs.length, MAX_TRAINING_RUNS);
    this.#underWay.set(request.key, { readyAtMs: atMs + this.#trainingMs, result });
  }
}
