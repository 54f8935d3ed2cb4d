// The services build these answers from their own types, and `satisfies` holds the schemas to those.
import { limitTalliesSchema } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import type { Status } from "@runcast/store";
import { z } from "zod";

export const errorSchema = z.object({ error: z.string(), field: z.string().optional() });
export const healthSchema = z.object({ alive: z.boolean() });
export const readinessSchema = z.object({ ready: z.boolean(), failing: z.array(z.string()) });

const modelSchema = z.object({
  version: z.number(),
  learner: z.string(),
  trainedOnRuns: z.number(),
  trainedThroughMs: z.number().describe("Event time of the newest run that it learned"),
  trainedThroughOrdinal: z.number(),
  validationRae: z.number().optional().describe("RAE on runs that it was not fitted to"),
  change: z.object({ atMs: z.number(), runs: z.number() }).optional().describe("The latest change that training found"),
  contest: z.array(z.object({ learner: z.string(), rae: z.number().optional(), share: z.number() })),
});

const taskSchema = z.object({
  workflow: z.string(),
  task: z.string(),
  samples: z.number().describe("Succeeded runs accepted so far"),
  rollingRae: z.number().optional().describe("A ratio: 0.12 is 12%"),
  accuracy: z
    .object({ runs: z.int(), errorShare: z.number(), lastRunErrorShare: z.number() })
    .optional()
    .describe('Over the latest runs: total error over total duration, ours and that of "same as last time"'),
  drifting: z.boolean(),
  drift: z
    .object({
      kind: z.enum(["slower", "faster", "erratic"]),
      factor: z.number(),
      sinceMs: z.number(),
      recoveredAtMs: z.number().optional(),
    })
    .optional()
    .describe("The latest drift. The factor is how many times longer than predicted its first runs took"),
  changePointsMs: z.array(z.number()),
  lastFinishedAtMs: z.number().optional(),
  model: modelSchema.optional(),
  limits: limitTalliesSchema,
  recentKills: z.object({ runs: z.int(), timeouts: z.int(), memory: z.int() }),
}) satisfies z.ZodType<TaskStatus>;

export const tasksSchema = z.object({ tasks: z.array(taskSchema) });

const rejectSchema = z.object({
  at: z.string(),
  source: z.string(),
  index: z.int().optional().describe("Its place in its HTTP request, counted from 0"),
  reason: z.string(),
  id: z.string().optional(),
  workflow: z.string().optional(),
  task: z.string().optional(),
});

export const statusSchema = z.object({
  settled: z.boolean().describe("Nothing is waiting to be read, learned or trained"),
  events: z.object({ accepted: z.number(), duplicates: z.number(), rejected: z.number() }),
  setAside: z.number().describe("Events that were stored, but could not be learned. They count as rejected"),
  lastEventAt: z.string().optional(),
  taskTypes: z.number(),
  foldLag: z.number().describe("Events stored and not yet learned"),
  consumerLag: z.number().describe("Kafka messages not yet stored"),
  training: z.object({ pending: z.number(), active: z.number() }),
  rpcBacklog: z.number(),
  redisMemoryBytes: z.number(),
  recentRejects: z.array(rejectSchema),
  rejectGroups: z.array(
    z.object({ reason: z.string(), count: z.int(), lastAt: z.string(), examples: z.array(rejectSchema) }),
  ),
  gaps: z.array(z.object({ at: z.string(), source: z.string(), detail: z.string() })),
}) satisfies z.ZodType<Status>;
