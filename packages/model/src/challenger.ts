import type { SucceededEvent } from "@runcast/contract";
import type { ModelSummary, Run, TrainingRequest } from "./journal.ts";
import type { ModelSettings } from "./settings.ts";
import { relativeAbsoluteError } from "./statistics.ts";
import type { TaskModel } from "./task-model.ts";

/** Candidates are judged, and intervals calibrated, on this many of the latest runs. */
export const JUDGED_RUNS = 3_000;

export type SucceededRun = Run & { event: SucceededEvent };

export interface TrainingJob<R extends Run = Run> {
  request: TrainingRequest;
  /** Succeeded runs, oldest first. */
  runs: readonly R[];
  serving?: TaskModel;
  version: number;
  settings: ModelSettings;
}

/** A model that is fitted but not yet published. */
export interface Challenger {
  model: TaskModel;
  /** Each run's duration as predicted without it. */
  heldOut: Float64Array;
}

export function summaryOf(
  { runs, version }: TrainingJob<SucceededRun>,
  heldOut: Float64Array,
): Omit<ModelSummary, "learner" | "contest"> {
  const actual = runs.slice(-JUDGED_RUNS).map(({ event }) => event.durationSeconds);
  return {
    version,
    trainedOnRuns: runs.length,
    trainedThroughMs: runs.reduce((latest, { finishedAtMs }) => Math.max(latest, finishedAtMs), 0),
    trainedThroughOrdinal: runs.reduce((latest, { ordinal }) => Math.max(latest, ordinal), 0),
    validationRae: relativeAbsoluteError(actual, heldOut.subarray(-JUDGED_RUNS)),
  };
}
