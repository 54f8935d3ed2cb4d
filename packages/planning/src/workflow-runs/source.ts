import type { PredictionRequest } from "@runcast/contract";
import type { Distribution, Knowledge, WorkflowRuns } from "@runcast/model";

/** What finish times are worked out from. */
export interface RunSource extends Pick<Knowledge, "behaviourOf" | "familiarityOf"> {
  workflows(): Iterable<string>;
  runsOf(workflow: string): WorkflowRuns | undefined;
}

/** The seconds from now until a queued task starts, where its queue is known. */
export type WaitOf = (request: PredictionRequest, nowMs: number) => Distribution | undefined;

export interface Circumstances {
  source: RunSource;
  nowMs: number;
  waitOf?: WaitOf;
  /** Below 1, tasks are played in larger bundles and after fewer earlier runs. */
  effort?: number;
}
