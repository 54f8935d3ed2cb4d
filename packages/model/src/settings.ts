import { LEARNER_NAMES } from "@runcast/learners";
import { z } from "zod";

const CONTEXT_KINDS = ["upstream", "repeats", "recent", "slowness", "machines", "running"] as const;
export type ContextKind = (typeof CONTEXT_KINDS)[number];

const learnerSchema = z.enum(LEARNER_NAMES);

export const modelSettingsSchema = z.object({
  /** Rolling RAE, as a ratio, below which a task type is never said to drift. */
  driftThreshold: z.number().positive().default(0.25),
  /** Runs in the rolling RAE. */
  driftWindow: z.number().int().min(5).max(1000).default(30),
  /** Per workflow. Further names are kept as one-off names are. */
  maxTaskTypes: z.number().int().positive().default(20_000),
  /** Pins the published two-stage method in place of the contest. */
  twoStage: z
    .object({ stage1: learnerSchema, stage2: learnerSchema, clustering: z.enum(["em", "dbscan"]).optional() })
    .optional(),
  /** Kinds of context to leave out, to measure what they contribute. */
  withoutContext: z.array(z.enum(CONTEXT_KINDS)).optional(),
  /** Refits every so many runs in place of the drift policy, to compare the two. */
  retrainEveryRuns: z.number().int().positive().optional(),
});

export type ModelSettings = z.output<typeof modelSettingsSchema>;
export type ModelSettingsInput = z.input<typeof modelSettingsSchema>;

export function usesContext(settings: ModelSettings, kind: ContextKind): boolean {
  return !settings.withoutContext?.includes(kind);
}

/** The settings that decide how a journal entry is applied. They travel with it, so that all replicas agree. */
export type DriftSettings = Pick<ModelSettings, "driftThreshold" | "driftWindow">;

export const DEFAULT_SETTINGS: ModelSettings = modelSettingsSchema.parse({});
