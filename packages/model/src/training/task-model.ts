import type { TaskSpec, Usage } from "@runcast/contract";
import type { Warning } from "../features/familiarity.ts";
import type { Context } from "../features/features.ts";
import type { Estimate } from "../intervals/estimate.ts";
import type { ModelSummary } from "../state/journal.ts";

/** What a model says by itself, before the latest runs and other task types have their say. */
export interface Answer {
  seconds: Estimate;
  warnings: Warning[];
  /** Whether the request lacks something that the answer usually rests on. */
  lacksInputs: boolean;
  /** These two are worked out on demand, because scoring a run needs at most the memory. */
  usageMedians(): Usage;
  peakMemoryBytes(): Estimate | undefined;
}

/** What the trainer publishes for one task type. */
export interface TaskModel {
  readonly summary: ModelSummary;
  answer(spec: TaskSpec, context: Context): Answer;
  /** Plain data, maps, bytes and forests, for `encodeModel`. */
  save(): { kind: "contest" | "two-stage" };
}
