import type { Quantiles, SucceededEvent, TaskEvent, TaskKey } from "@runcast/contract";
import { JUDGED_RUNS } from "../bounds.ts";
import type { Context } from "../features/features.ts";
import { largestOf, relativeAbsoluteError } from "../numbers/statistics.ts";
import type { ModelSettings } from "../settings.ts";
import type { ModelSummary, TaskModel } from "./task-model.ts";

/** A finished attempt as the history keeps it. Plain JSON. */
export interface Run {
  event: TaskEvent;
  /** Event time, which orders the history. */
  finishedAtMs: number;
  /** Counts the task type's succeeded runs in order of arrival, so a model can tell which it has not seen. */
  ordinal: number;
  /** It hung, or its end time is wrong. It says nothing of the present. */
  isStraggler?: true;
  /** Frozen as of the run's start. */
  context: Context;
  /** What was predicted at its start. */
  predicted?: Quantiles;
  /** The task type's rolling RAE once this run was counted. */
  rollingRae?: number;
}

export type SucceededRun = Run & { event: SucceededEvent };

/** A `backlog` is history that came faster than models could be fitted, as it does in an import. */
export type TrainingReason = "growth" | "backlog" | "drift" | "manual";

export interface TrainingRequest {
  key: TaskKey;
  reason: TrainingReason;
  /** Set where the latest runs came before a model that could have predicted them. */
  isUnscored?: true;
  /** Task types of its workflow whose runs were imported after runs that they are upstream of. */
  lateUpstream?: string[];
  /** Tasks of this type that were still running. Their times are lower bounds. */
  running?: { event: TaskEvent; context: Context; elapsedSeconds: number }[];
}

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
  /** Runs killed at their time limit. */
  timeouts: readonly Run[];
  seed: number;
}

/** RAE over the latest runs, each as `predict` gives it. */
export function heldOutRae(
  { runs }: FitJob,
  predict: (run: SucceededRun, index: number) => number,
): number | undefined {
  const from = Math.max(0, runs.length - JUDGED_RUNS);
  const judged = runs.slice(from);
  return relativeAbsoluteError(
    judged.map(({ event }) => event.durationSeconds),
    judged.map((run, at) => predict(run, from + at)),
  );
}

/** The part of a summary that every kind of model has. */
export function summaryOf({ runs, timeouts, version }: FitJob) {
  return {
    version,
    trainedOnRuns: runs.length,
    trainedThroughMs: largestOf([...runs, ...timeouts].map(({ finishedAtMs }) => finishedAtMs)),
    trainedThroughOrdinal: largestOf(runs.map(({ ordinal }) => ordinal)),
  } satisfies Partial<ModelSummary>;
}
