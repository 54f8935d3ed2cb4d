import type { Quantiles, TaskEvent, TaskKey } from "@runcast/contract";
import type { Context } from "../features/features.ts";
import type { Run, TrainingRequest } from "../learner/job.ts";
import type { ModelSummary } from "../learner/task-model.ts";
import type { Deadline } from "../workflow-runs/workflow-runs.ts";

// Everything in this file is plain JSON, and is stored.

/** The task name under which a workflow's one-off names share one history. No event can have it. */
export const ONE_OFF_TASK = "";

export const isOneOffKey = (key: TaskKey) => key.endsWith(',""]');

/** One of a task type's latest succeeded runs. */
export interface RecentRun extends Pick<TaskEvent, "usage"> {
  ordinal: number;
  atMs: number;
  seconds: number;
  /** What Runcast, and "same as last time", said at its start. */
  predictedSeconds?: number;
  lastRunSeconds?: number;
  /** How far the level had jumped by its end, while that had yet to raise an alarm. */
  jump?: number;
}

/** Fair predictions for the latest runs of a backlog, in place of those that they got before there was a model. */
export type Backtest = Pick<RecentRun, "ordinal" | "predictedSeconds" | "lastRunSeconds">[];

/** What the fold takes in, in one order per workflow. */
export type Notice =
  | { kind: "event"; event: TaskEvent; receivedAtMs: number }
  | { kind: "published"; key: TaskKey; model: ModelSummary; backtest?: Backtest }
  | { kind: "forgotten"; key: TaskKey }
  /** Ends one queued or running task, or else a workflow run, without using up any id. */
  | { kind: "closed"; workflow: string; run?: string; id?: string; atMs: number; failed?: true; cancelled?: true }
  /** The engine has started a workflow run, or resumed it. */
  | { kind: "opened"; workflow: string; run: string; atMs: number }
  | ({ kind: "deadline"; workflow: string } & Deadline);

/** What was said about a task at its start, and is judged at its end. */
export interface Expectation {
  /** By "same as last time". */
  lastRunSeconds?: number;
  model?: {
    modelVersion: number;
    offset: number;
    /** By the learner alone, and with the level. */
    learned: Claim;
    levelled: Claim;
    strangeness: number;
    isFamiliar: boolean;
  };
}

/** On the log scale. */
export type Claim = [centre: number, deviationBelow: number, deviationAbove: number];

/** How far off a succeeded run was, on the log scale. */
export interface Score {
  /** Of the serving model's learner, for the level filter. */
  error: number;
  deviation: number;
  strangeness?: number;
  /** Of the prediction at its start. The miss is for the conformal step. */
  served?: { error: number; miss: number; isFamiliar: boolean };
}

export interface QueuedEntry {
  kind: "queued";
  /** Without its parents, which can be thousands. */
  event: TaskEvent;
  submittedAtMs: number;
}

export interface StartedEntry {
  kind: "started";
  key: TaskKey;
  /** Without its parents, which can be thousands. They have had their say in the context. */
  event: TaskEvent;
  startedAtMs: number;
  context: Context;
  predicted?: Quantiles;
  expectation?: Expectation;
}

export interface FinishedEntry {
  kind: "finished";
  /** Whose history the run goes to. */
  key: TaskKey;
  run: Omit<Run, "context" | "rollingRae">;
  receivedAtMs: number;
  isImported?: true;
  lastRunSeconds?: number;
  score?: Score;
  /** Before the first model: what a trend needs of this run, and the running tasks where one is due. */
  first?: Pick<Run, "context"> & Pick<TrainingRequest, "running">;
  isBacklog?: true;
  /** Task types with runs that came first, though this one is upstream of them. */
  lateFor?: string[];
  /** Present when this run made training due. */
  training?: Pick<TrainingRequest, "reason">;
  /** Absent where it is the default. It travels with the entry, so that all replicas agree. */
  driftWindow?: number;
}

/** What a task type learns from a finished run. */
export type Lesson = Omit<FinishedEntry, "kind" | "key">;

/** A notice with everything that needed a model worked out, so that replicas can apply it with none. */
export type JournalEntry = QueuedEntry | StartedEntry | FinishedEntry | Exclude<Notice, { kind: "event" }>;

/** With what the history and the trainer need besides. */
export interface FinishedDigest extends FinishedEntry {
  run: Run;
  training?: TrainingRequest;
  /** For each task type in `lateFor`. */
  downstreamTraining?: TrainingRequest[];
}

export type Digest = FinishedDigest | Exclude<JournalEntry, FinishedEntry>;
