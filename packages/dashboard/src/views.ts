// What the predictor tells the pages. Both ship together, so this is no part of the public API.
import type { EventNames, LimitTally, ModelRecord, Quantiles, TaskSpec, TaskType } from "@runcast/contract";

export type Health = "drifting" | "overdue" | "held" | "learning" | "steady";

export interface TaskRow extends TaskType {
  health: Health;
  samples: number;
  rollingRae?: number;
  model?: { version: number; learner: string };
  running: number;
  overdue: number;
  lastFinishedAtMs?: number;
}

export interface RunningRow extends TaskType {
  id: string;
  elapsedSeconds: number;
  predicted?: Quantiles;
  overdue: boolean;
}

export interface RunningView {
  count: number;
  overdue: number;
  /** The ones furthest along, which puts the overdue first. */
  rows: RunningRow[];
}

export interface Gap {
  at: string;
  source: string;
  detail: string;
}

export interface RejectedEvent extends EventNames {
  at: string;
  source: string;
  reason: string;
}

export interface RejectReason {
  reason: string;
  count: number;
  lastAt: string;
  examples: RejectedEvent[];
}

export interface Overview {
  nowMs: number;
  events: { accepted: number; rejected: number; waiting: number };
  lastEventAtMs?: number;
  tasks: TaskRow[];
  running: RunningView;
  rejects: RejectReason[];
  gaps: Gap[];
  /** The folder on the server that holds the token, unless the token was configured. */
  tokenFolder?: string;
}

export interface RunPoint {
  id: string;
  ordinal: number;
  finishedAtMs: number;
  seconds: number;
  predicted?: Quantiles;
  rollingRae?: number;
}

export interface Standing {
  learner: string;
  rae?: number;
  share: number;
}

/** What the latest run was given, to start a trial from. */
export interface Example extends Pick<TaskSpec, "run" | "subject" | "version" | "inputs" | "limits" | "machine"> {
  /** Of the charted runs. */
  subjects: string[];
}

export interface TaskView extends TaskRow {
  nowMs: number;
  /** The latest succeeded runs, oldest first. */
  runs: RunPoint[];
  changePointsMs: number[];
  summary?: { trainedOnRuns: number; validationRae?: number; contest: Standing[] };
  record: Omit<ModelRecord, "kept">;
  limits?: { seconds: LimitTally; memoryBytes: LimitTally };
  example: Example;
  runningTasks: RunningView;
}
