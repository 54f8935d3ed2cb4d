import type { Quantiles, TaskEvent, TaskKey } from "@runcast/contract";
import type { RuleAnswers, RuleRecord } from "../candidates/rules.ts";
import type { DriftState, Surprise } from "../drift/evidence.ts";
import type { Context } from "../features/features.ts";
import type { MachineEffect } from "../machines/effects.ts";
import type { DriftSettings } from "../settings.ts";
import type { Deadline } from "../workflow-runs/workflow-runs.ts";

// Everything in this file is plain JSON, and is stored.

/** The event time of a run from a file without timestamps. Such runs are never discounted by position. */
export const AGELESS_MS = 0;

/** The task name under which a workflow's one-off names share one history. No event can have it. */
export const ONE_OFF_TASK = "";

export const isOneOffKey = (key: TaskKey) => key.endsWith(',""]');

/** A finished attempt as the history keeps it. */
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
  context: Context;
  /** What was predicted at its start. */
  predicted?: Quantiles;
  /** The task type's rolling RAE once this run was counted. */
  rollingRae?: number;
}

/** A `backlog` is history that came faster than models could be fitted, as it does in an import. */
export type TrainingReason = "growth" | "backlog" | "drift" | "manual";

export interface TrainingRequest {
  key: TaskKey;
  reason: TrainingReason;
  /** Event times at which the task's behaviour changed, oldest first. */
  changePointsMs: number[];
  /** The ordinal from which runs are yet to be scored, whatever the reason. */
  backlogSince?: number;
  /** Task types of its workflow whose runs were imported after runs that they are upstream of. */
  lateUpstream?: string[];
  /** Tasks of this type that were still running. Their times are lower bounds. */
  running?: { event: TaskEvent; context: Context; elapsedSeconds: number }[];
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

/** What operators, the drift policy and other task types need to know about a published model. */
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
  machines?: MachineEffect[];
}

/** One of a task type's latest succeeded runs. */
export interface RecentRun extends Pick<TaskEvent, "usage"> {
  ordinal: number;
  atMs: number;
  seconds: number;
  /** What Runcast, and "same as last time", said at its start. */
  predictedSeconds?: number;
  lastRunSeconds?: number;
  surprise?: Surprise;
}

/** What scoring a backlog has found, for the task type to take over. */
export interface Backtest {
  /** The time of the first run that was scored. */
  sinceMs: number;
  recent: RecentRun[];
  drift: DriftState;
  rules: RuleRecord;
  logWidening: number;
}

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
  rules?: RuleAnswers;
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
  /** Absent where the run's start has it. */
  expectation?: Expectation;
  surprise?: Surprise;
  isImported?: true;
  isBacklog?: true;
  /** Task types with runs that came first, though this one is upstream of them. */
  lateFor?: string[];
  /** Present when this run made training due. */
  training?: Pick<TrainingRequest, "reason">;
  /** Absent where they are the defaults. */
  settings?: DriftSettings;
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
