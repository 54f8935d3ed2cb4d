import type { SucceededEvent } from "@runcast/contract";
import { largestOf, relativeAbsoluteError } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { ModelSettings } from "../settings.ts";
import type { ModelSummary, Run, TrainingRequest } from "../state/journal.ts";
import type { TaskModel } from "./task-model.ts";

export type SucceededRun = Run & { event: SucceededEvent };

export interface TrainingJob {
  request: TrainingRequest;
  /** The task type's retained runs, succeeded or not. Each of the two kinds is in order of event time. */
  runs: readonly Run[];
  /** The succeeded runs of the task types in `request.lateUpstream`. */
  upstreamRuns?: readonly Run[];
  serving?: TaskModel;
  version: number;
  settings: ModelSettings;
}

/** A job with its runs sorted out. */
export interface FitJob extends TrainingJob {
  runs: readonly SucceededRun[];
  /** Runs killed at a limit of time or memory. */
  killed: readonly Run[];
  seed: number;
}

/** The part of a summary that every kind of model has. `heldOut` is each run's duration as predicted without it. */
export function summaryOf({ runs, killed, version }: FitJob, heldOut: Float64Array) {
  const { judgedRuns } = PARAMETERS.contest;
  const actual = runs.slice(-judgedRuns).map(({ event }) => event.durationSeconds);
  return {
    version,
    trainedOnRuns: runs.length,
    trainedThroughMs: largestOf([...runs, ...killed].map(({ finishedAtMs }) => finishedAtMs)),
    trainedThroughOrdinal: largestOf(runs.map(({ ordinal }) => ordinal)),
    validationRae: relativeAbsoluteError(actual, heldOut.subarray(-judgedRuns)),
  } satisfies Partial<ModelSummary>;
}
