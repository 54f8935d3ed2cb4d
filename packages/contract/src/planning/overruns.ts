import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { quantilesSchema } from "../prediction.ts";
import { nameSchema } from "../request.ts";

export const overrunsRequestSchema = z.strictObject({
  workflow: nameSchema.optional(),
  task: nameSchema.optional(),
  run: nameSchema.optional(),
  limit: z.int().min(0).max(LIMITS.batchItems).default(100).describe("How many to list; the counts cover all"),
});

const overrunSchema = z.object({
  workflow: z.string(),
  task: z.string(),
  id: z.string(),
  run: z.string().optional(),
  subject: z.string().optional(),
  startedAt: z.string(),
  elapsedSeconds: z.number(),
  lateSeconds: z.number().describe("How long it has run beyond its p95"),
  lost: z.boolean().describe("So late that its end will have been lost. It stays listed until it is closed."),
  quantiles: quantilesSchema.describe("What was expected of it"),
});

export const overrunsSchema = z.object({
  running: z.int(),
  overdue: z.int().describe("Running for longer than their p95"),
  lost: z.int().describe("Started so long ago that their ends will have been lost; not among the running"),
  unpredicted: z.int().describe("Running, with too little history to be judged"),
  tasks: z.array(overrunSchema).describe("The overdue ones, furthest past their p95 first, and then the lost ones"),
});

export type OverrunsRequestInput = z.input<typeof overrunsRequestSchema>;
export type Overruns = z.output<typeof overrunsSchema>;
