import type { TaskSpec, Usage } from "@runcast/contract";
import type { Estimate } from "./estimate.ts";
import type { Warning } from "./familiarity.ts";
import type { ContextFeatures, ModelSummary } from "./journal.ts";

/** The shared speed factors as they stand, by machine label. */
export type SlownessOf = (label: string) => number | undefined;

export interface Answer {
  seconds: Estimate;
  /** The parts of `seconds.centre` that are due to the machine: by shared factors, and by this task's own runs. */
  sharedSlowness: number;
  ownSlowness: number;
  warnings: Warning[];
  /** These two are computed on demand, because scoring a run needs at most the memory. */
  usageMedians(): Usage;
  peakMemoryBytes(): Estimate | undefined;
}

/** What the trainer publishes for one task type. */
export interface TaskModel {
  readonly summary: ModelSummary;
  answer(spec: TaskSpec, context: ContextFeatures, slownessOf: SlownessOf): Answer;
  /** Plain data, maps, bytes and forests, for `encodeModel`. */
  save(): { kind: "contest" | "two-stage" };
}
