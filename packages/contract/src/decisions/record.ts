import { z } from "zod";
import { eventFieldsSchema } from "../event.ts";
import { LIMITS } from "../limits.ts";
import { limitsSchema, nameSchema, taskSpecSchema } from "../request.ts";
import { adviceSchema } from "./advice.ts";

const MAX_LISTED = 1_000;

export const decisionsRequestSchema = z.strictObject({
  workflow: nameSchema.optional(),
  task: nameSchema.optional(),
  run: nameSchema.optional(),
  id: nameSchema.optional(),
  user: nameSchema.optional(),
  killed: z.boolean().optional().describe("Only attempts that the advice killed, or would have killed"),
  count: z.int().positive().max(MAX_LISTED).default(50),
});

/** For the resizes of a job whose task's id is not known. They go to the next event with this `queue.jobId`. */
export const provisionalId = (jobId: string) => `job:${jobId}`;

export const resizeSchema = taskSpecSchema
  .pick({ workflow: true, task: true, run: true, subject: true, inputs: true })
  .extend({
    id: nameSchema.describe("The id that the task's events have, or else `job:` and their `queue.jobId`"),
    ownLimits: limitsSchema,
    limits: limitsSchema.describe("What the job now asks for. In log-only mode, that has not changed."),
    advice: adviceSchema,
  });

export const resizesSchema = z.array(resizeSchema).max(LIMITS.batchItems);

export const decisionSchema = eventFieldsSchema
  .pick({ id: true, task: true, run: true, subject: true, endReason: true })
  .extend({
    workflow: z.string(),
    status: eventFieldsSchema.shape.status.unwrap(),
    user: z.string().optional(),
    account: z.string().optional(),
    atMs: z.number().describe("When it was queued, resized, started or ended, whichever was last"),
    ownLimits: limitsSchema.describe("What it would have asked for"),
    advice: adviceSchema,
    limits: limitsSchema.describe("What it ran under"),
    used: limitsSchema.describe("Its run time and peak memory"),
    killedByAdvice: z.boolean().describe("In log-only mode: it would have been"),
    resizes: z
      .array(z.object({ atMs: z.number(), limits: limitsSchema, advice: adviceSchema }))
      .optional()
      .describe("The latest changes while it waited, oldest first"),
  });

export const decisionListSchema = z.object({
  decisions: z.array(decisionSchema).describe("Newest first"),
  hasMore: z.boolean(),
});

export type DecisionsRequest = z.output<typeof decisionsRequestSchema>;
export type Resize = z.output<typeof resizeSchema>;
export type ResizeInput = z.input<typeof resizeSchema>;
export type Decision = z.output<typeof decisionSchema>;
export type DecisionList = z.output<typeof decisionListSchema>;
