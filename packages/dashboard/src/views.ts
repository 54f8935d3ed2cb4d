// What the predictor tells the pages. Both ship together, so this is no part of the public API.
import type { EventNames, GuardRails, ModelRecord, Quantiles, RunList, TaskSpec, TaskType } from "@runcast/contract";
import type { ModelSummary, RunningTask, TaskStatus } from "@runcast/model";
import type { Health } from "./health.ts";

export interface TaskRow extends TaskType, Pick<TaskStatus, "samples" | "accuracy" | "lastFinishedAtMs"> {
  health: Health;
  remark?: string;
  model?: Pick<ModelSummary, "version" | "learner">;
  running: number;
  /** Its history came in bulk, and has yet to be scored. */
  isProvisional: boolean;
}

export interface RunningRow extends Omit<RunningTask, "startedAtMs"> {
  elapsedSeconds: number;
  isOverdue: boolean;
}

export interface RunningCounts {
  count: number;
  overdue: number;
  lost: number;
}

export interface RunningView extends RunningCounts {
  /** The first few workflows that have lost tasks. */
  lostWorkflows: string[];
  /** Counted from 0. */
  page: number;
  pageRows: number;
  /** The overdue come first, then the lost, and then the others, each with the furthest along first. */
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
  /** Its place in its HTTP request, counted from 0. */
  index?: number;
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
  accuracyText: string;
  guardRails: GuardRails;
  events: { accepted: number; rejected: number; waiting: number };
  lastEventAtMs?: number;
  tasks: TaskRow[];
  /** The few that started last. */
  runs: RunList;
  running: RunningCounts;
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
}

/** What the latest run was given, to start a trial from. */
export interface Example
  extends Pick<TaskSpec, "run" | "subject" | "parents" | "version" | "inputs" | "limits" | "machine"> {
  /** Of the charted runs. */
  subjects: string[];
}

/** Something that a trial may have mistyped or left out. */
export interface Doubt {
  text: string;
  /** The request's field, where the text calls it by that name. */
  field?: string;
}

export interface TaskView extends TaskRow, Partial<Pick<TaskStatus, "drift" | "drifting">> {
  nowMs: number;
  /** The latest succeeded runs, oldest first. */
  runs: RunPoint[];
  changePointsMs: number[];
  summary?: Pick<ModelSummary, "trainedOnRuns" | "contest">;
  record: Omit<ModelRecord, "kept">;
  example: Example;
}
