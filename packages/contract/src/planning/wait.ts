import { z } from "zod";
import { quantilesSchema } from "../prediction.ts";
import { nameSchema, taskSpecSchema } from "../request.ts";

export const waitRequestSchema = taskSpecSchema.partial({ task: true });

export const waitSchema = z.object({
  id: z.string().optional(),
  waitSeconds: z.number().nullable().describe("Median time from now until it starts; null when the basis is none"),
  quantiles: quantilesSchema.optional(),
  basis: z
    .enum(["model", "history", "started", "none"])
    .describe("history: the latest waits, where no model has seen a queue like this. started: it waits no longer."),
  at: z.string().describe("The moment that the wait is counted from"),
  queue: z.object({ cluster: z.string(), partition: z.string() }).optional().describe("The queue that answered"),
  jobsAhead: z.int().optional().describe("Jobs that were queued there earlier and still wait"),
  warnings: z.array(z.string()).optional().describe("Each is `code: detail`"),
});

export const waitScoreSchema = z.object({
  jobs: z.int(),
  errorFactor: z.number().describe("exp(mean |log(predicted + 60 s) − log(actual + 60 s)|); 1 is perfect"),
  startedByP95: z.number().describe("The share that started by their p95"),
});

export const queuesRequestSchema = z.strictObject({ cluster: nameSchema.optional() });

export const queueListSchema = z.object({
  queues: z.array(
    z.object({
      cluster: z.string(),
      partition: z.string(),
      waiting: z.int(),
      running: z.int(),
      lastHeardAt: z.string().describe("The latest submission, start or end on its cluster"),
      typicalJob: z
        .object({ cpus: z.number(), limitSeconds: z.number().optional() })
        .describe("The median request of its latest jobs"),
      quantiles: quantilesSchema.optional().describe("The wait of that job, from a user with no other jobs"),
      score: waitScoreSchema.optional().describe("On its latest jobs, by a model fitted before they were submitted"),
    }),
  ),
});

export type WaitRequest = z.output<typeof waitRequestSchema>;
export type Wait = z.output<typeof waitSchema>;
export type WaitScore = z.output<typeof waitScoreSchema>;
export type QueueList = z.output<typeof queueListSchema>;
