import type { TaskSpec, Usage } from "@runcast/contract";
import type { Estimate } from "../calibration/estimate.ts";
import type { Behaviour } from "../familiarity/behaviour.ts";
import type { Context } from "../features/features.ts";
import type { Level } from "../level/filter.ts";
import type { MachineEffect } from "../machines/effects.ts";

/** The error of the model up to one of its parts. */
export interface Standing {
  learner: string;
  /** On runs that it was not fitted to. */
  rae?: number;
  /** 1 for the one that answers. */
  share: number;
}

/** What operators, the fold and other task types need to know about a published model. Plain JSON. */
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
  /** What each of its parts gains. */
  contest: Standing[];
  machines?: MachineEffect[];
  level?: Level;
}

/** What a model says by itself, before the level and the forward errors have their say. */
export interface Answer {
  seconds: Estimate;
  /** Whether the engine counts whole seconds. The median of whole numbers is one too. */
  isWhole?: boolean;
  /** Whether the request lacks a feature that nearly every run had. */
  isPartial?: boolean;
  /** These two are worked out on demand, because scoring a run needs neither. */
  usageMedians(): Usage;
  peakMemoryBytes(): Estimate | undefined;
}

/** What the trainer publishes for one task type. */
export interface TaskModel {
  readonly summary: ModelSummary;
  /** `behaviour` is that of the task's workflow run. */
  answer(spec: TaskSpec, context: Context, behaviour?: Behaviour): Answer;
  /** Plain data, maps, bytes and forests, for `encodeModel`. */
  save(): { kind: "trend-forest" | "two-stage" };
}
