import type { LimitTally, Quantiles, TaskEvent, TaskKey } from "@runcast/contract";
import type { Limits, PerResource } from "./live/limits.ts";

/** Named numbers about what had happened before a task started. */
export type ContextFeatures = Record<string, number>;

/** The event time of a run from a file without timestamps. Such runs are never discounted by position. */
export const AGELESS_MS = 0;

/** A finished attempt as the history keeps it. Plain JSON. */
export interface Run {
  event: TaskEvent;
  /** Event time, which orders the history. */
  finishedAtMs: number;
  /** Counts the task type's succeeded runs in order of arrival, so a model can tell which it has not seen. */
  ordinal: number;
  /**
   * Far longer than any recent run, while later starts ran as usual: a hung job, or a wrong end time. It is learned,
   * but says nothing of the present.
   */
  isStraggler?: true;
  /** Frozen as of the run's start. */
  context: ContextFeatures;
  /** What the serving model said before it learned this run. */
  predicted?: Quantiles;
  /** The task type's rolling RAE once this run was counted. */
  rollingRae?: number;
}

export type TrainingReason = "growth" | "drift" | "manual";

export interface TrainingRequest {
  key: TaskKey;
  reason: TrainingReason;
  /** Event times at which the task's behaviour changed, oldest first. */
  changePointsMs: number[];
  /** The shared speed factors as they stood, by machine label. */
  slowness?: [label: string, slowness: number][];
  /** Tasks of this type that were still running. Their times are lower bounds. */
  running?: { event: TaskEvent; context: ContextFeatures; elapsedSeconds: number }[];
}

/** How one candidate did in the contest. */
export interface Standing {
  learner: string;
  /** On runs that it was not fitted to. */
  rae?: number;
  /** Of the blend. */
  share: number;
  /** Contests in a row that it lost without improving. */
  flatLosses?: number;
  /** Set once it is no longer refitted: the length of the history then. */
  restingSinceRuns?: number;
}

/** What operators and the drift policy need to know about a published model. Plain JSON. */
export interface ModelSummary {
  version: number;
  learner: string;
  trainedOnRuns: number;
  /** Event time of the newest run that it learned. */
  trainedThroughMs: number;
  trainedThroughOrdinal: number;
  /** The latest change of behaviour that training found, and how many runs it had seen since. */
  change?: { atMs: number; runs: number };
  /** RAE on runs that it was not fitted to; absent where they were all equal. */
  validationRae?: number;
  /** Why this model: each candidate's held-out RAE and share of the blend. */
  contest: Standing[];
}

/** What the fold takes in, in one total order. Plain JSON. */
export type Notice =
  | { kind: "event"; event: TaskEvent; receivedAtMs: number }
  | { kind: "published"; key: TaskKey; model: ModelSummary }
  | { kind: "forgotten"; key: TaskKey };

/** How the serving model did on a run, on its log scale. */
export interface Miss {
  modelVersion: number;
  /** Actual minus predicted, before any running correction. */
  residual: number;
  /** The same, in deviations of the model's validation errors, less what rounding can explain. */
  surprise: number;
  /** The deviation that the model claimed. */
  deviation: number;
  /** The residual, had the model known nothing of the machine. */
  machineBlindResidual: number;
  /** Whether it fell outside the interval given at its start or, with no start event, just before it was learned. */
  isOutside: boolean;
  /** The uncorrected prediction, in seconds. */
  seconds: number;
}

export interface FinishedEntry {
  kind: "finished";
  key: TaskKey;
  run: Omit<Run, "context" | "rollingRae">;
  receivedAtMs: number;
  miss?: Miss;
  /** The limits that this run would have been advised at the default risk. */
  advised?: Limits;
  /** Present when this run made training due. */
  training?: Pick<TrainingRequest, "reason">;
}

/** A notice with everything that needed a model worked out, so that replicas can apply it with none. Plain JSON. */
export type JournalEntry =
  | { kind: "started"; key: TaskKey; event: TaskEvent; startedAtMs: number; predicted?: Quantiles }
  | FinishedEntry
  | Exclude<Notice, { kind: "event" }>;

/** With what the history and the trainer need besides. */
export interface FinishedDigest extends FinishedEntry {
  run: Run;
  training?: TrainingRequest;
}

export type Digest = FinishedDigest | Exclude<JournalEntry, FinishedEntry>;

export interface TaskStatus {
  workflow: string;
  task: string;
  /** Succeeded runs accepted so far. */
  samples: number;
  rollingRae?: number;
  /** True from a detected drift until the error is back to normal, or the task type has been silent for a day. */
  drifting: boolean;
  changePointsMs: number[];
  lastFinishedAtMs?: number;
  model?: ModelSummary;
  limits: PerResource<LimitTally>;
}

export interface RunningTask {
  workflow: string;
  task: string;
  id: string;
  startedAtMs: number;
  predicted?: Quantiles;
}
