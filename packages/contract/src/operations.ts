import { z } from "zod";
import { DEFAULT_WORKFLOW, nameSchema } from "./request.ts";

// Strict, since a misspelt `workflow` would otherwise aim the operation at the default one.
export const taskTypeSchema = z.strictObject({ workflow: nameSchema.default(DEFAULT_WORKFLOW), task: nameSchema });

export const rollbackRequestSchema = taskTypeSchema.extend({
  version: z.int().positive().optional().describe("By default, the one before the serving one"),
});

export const exportRequestSchema = z.strictObject({ workflow: nameSchema.optional(), task: nameSchema.optional() });

const patternSchema = nameSchema.describe("A name in which * stands for any text");

export const forgetRequestSchema = z
  .strictObject({
    workflow: nameSchema
      .optional()
      .describe(`Alone, all of it. With any of the next three, by default "${DEFAULT_WORKFLOW}"`),
    task: nameSchema.optional(),
    pattern: patternSchema.optional().describe("The tasks whose names match"),
    oneOffs: z.boolean().optional().describe("The history that the workflow's one-off names share"),
    workflowPattern: patternSchema.optional().describe("In place of workflow: the workflows whose names match"),
    dryRun: z.boolean().optional().describe("Only says what would be deleted"),
  })
  .superRefine(({ workflow, task, pattern, oneOffs, workflowPattern }, context) => {
    const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
    const choices = [task, pattern, oneOffs].filter(Boolean).length;
    if (choices > 1) refuse("task", "give only one of a task, a pattern and the one-off names");
    if (choices === 0 && !workflow && !workflowPattern) refuse("task", "name a task, a workflow or a pattern");
    if (workflowPattern && (workflow ?? task)) refuse("workflowPattern", "cannot go with a workflow or a task");
  });

export const forgottenSchema = z.object({
  runs: z.int().describe("Retained runs that were deleted"),
  taskTypes: z.int(),
  examples: z.array(z.object({ workflow: z.string(), task: z.string() })).describe("The first few task types"),
  oneOffHistories: z.int().describe("Workflows whose one-off names were forgotten"),
  oneOffRunsLeft: z.int().describe("Runs that match the pattern, but share a history with names that do not"),
});

export const closeRequestSchema = z
  .strictObject({
    workflow: nameSchema.default(DEFAULT_WORKFLOW),
    id: nameSchema.optional().describe("One running task"),
    run: nameSchema.optional().describe("A workflow run, with all its running tasks"),
    lost: z.boolean().optional().describe("Every task of the workflow whose end is long overdue"),
    succeeded: z.boolean().optional().describe("The run went to its end, so finish times may be learned from it"),
  })
  .refine(({ id, run, lost }) => [id, run, lost].filter(Boolean).length === 1, {
    error: "give exactly one of id, run and lost",
    path: ["id"],
  });

export const closedSchema = z.object({ tasks: z.int().describe("Running tasks that were closed") });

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
export type Closed = z.output<typeof closedSchema>;
export type ForgetRequest = z.output<typeof forgetRequestSchema>;
export type Forgotten = z.output<typeof forgottenSchema>;
export type ModelChange = z.output<typeof modelChangeSchema>;
export type ModelRecord = z.output<typeof modelRecordSchema>;
