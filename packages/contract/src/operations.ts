import { z } from "zod";
import { DEFAULT_WORKFLOW, nameSchema } from "./request.ts";

// Strict, since a misspelt `workflow` would otherwise aim the operation at the default one.
export const taskTypeSchema = z.strictObject({ workflow: nameSchema.default(DEFAULT_WORKFLOW), task: nameSchema });

export const rollbackRequestSchema = taskTypeSchema.extend({
  version: z.int().positive().optional().describe("By default, the one before the serving one"),
});

export const exportRequestSchema = z.strictObject({ workflow: nameSchema.optional(), task: nameSchema.optional() });

export const forgottenSchema = z.object({ runs: z.int().describe("Retained runs that were deleted") });

const reasonSchema = z.enum(["growth", "backlog", "drift", "manual"]);

const modelChangeSchema = z.object({
  atMs: z.number(),
  reason: z.enum([...reasonSchema.options, "rollback"]),
  version: z.int(),
  learner: z.string(),
  afterRuns: z.int().describe("Succeeded runs that the task type had by then"),
});

export const modelRecordSchema = z.object({
  serving: z.int().optional(),
  held: z.boolean().describe("Rolled back, and not trained again until that is asked for"),
  training: z.boolean().describe("Training is due or under way"),
  kept: z
    .array(
      z.object({
        version: z.int(),
        learner: z.string(),
        trainedOnRuns: z.int(),
        validationRae: z.number().optional(),
      }),
    )
    .describe("The versions that can be served, oldest first"),
  changes: z.array(modelChangeSchema).describe("The latest publications and rollbacks, oldest first"),
  lastTraining: z
    .object({
      atMs: z.number(),
      reason: reasonSchema,
      outcome: z.enum(["published", "kept", "failed"]),
      detail: z.string(),
    })
    .optional(),
});

export type ExportRequest = z.output<typeof exportRequestSchema>;
export type Forgotten = z.output<typeof forgottenSchema>;
export type ModelChange = z.output<typeof modelChangeSchema>;
export type ModelRecord = z.output<typeof modelRecordSchema>;
