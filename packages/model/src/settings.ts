import { LEARNER_NAMES } from "@runcast/learners";
import { z } from "zod";
import { CONTEXT_KINDS, type ContextKind, PARAMETERS, type Parameters } from "./parameters.ts";

const learnerSchema = z.enum(LEARNER_NAMES);

export const modelSettingsSchema = z.object({
  /** Rolling RAE, as a ratio, below which a task type is never said to drift. */
  driftThreshold: z.number().positive().default(0.25),
  /** Runs in the rolling RAE. */
  driftWindow: z.number().int().min(5).max(1000).default(30),
  /** Per workflow. Further names are kept as one-off names are. */
  maxTaskTypes: z.number().int().positive().default(20_000),
  /** Pins the published two-stage method in place of the default model. */
  twoStage: z
    .object({ stage1: learnerSchema, stage2: learnerSchema, clustering: z.enum(["em", "dbscan"]).optional() })
    .optional(),
  /** Kinds of context to leave out, to measure what they contribute. */
  withoutContext: z.array(z.enum(CONTEXT_KINDS)).optional(),
  /** Refits every so many runs in place of the drift policy, to compare the two. */
  retrainEveryRuns: z.number().int().positive().optional(),
  /** Stands in for the tuned numbers, to measure what a mechanism gains. */
  parameters: z.custom<Parameters>().optional(),
});

export type ModelSettings = z.output<typeof modelSettingsSchema>;
export type ModelSettingsInput = z.input<typeof modelSettingsSchema>;

export function usesContext(settings: ModelSettings, kind: ContextKind): boolean {
  return !(settings.withoutContext ?? parametersOf(settings).withoutContext).includes(kind);
}

export const parametersOf = ({ parameters = PARAMETERS }: ModelSettings): Parameters => parameters;

export const DEFAULT_SETTINGS: ModelSettings = modelSettingsSchema.parse({});
