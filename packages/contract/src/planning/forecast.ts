import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { quantilesSchema } from "../prediction.ts";
import {
  amountSchema,
  DEFAULT_WORKFLOW,
  machineSchema,
  nameSchema,
  secondsSchema,
  taskSpecSchema,
} from "../request.ts";

/** Each may be given for the whole workflow, and for a task, which then wins. */
const sharedFields = {
  workflow: nameSchema.optional().describe(`By default "${DEFAULT_WORKFLOW}"`),
  run: nameSchema.optional(),
  machine: machineSchema.optional(),
  pricePerHour: amountSchema.optional().describe("Of one running task"),
  queueSeconds: secondsSchema.optional().describe("The wait between taking a slot and starting, which is not billed"),
  fallbackSeconds: secondsSchema.optional().describe("The duration of a task of which nothing is known"),
};

export const workflowTaskSchema = z.strictObject({
  ...taskSpecSchema.shape,
  ...sharedFields,
  id: nameSchema,
  parents: z.array(nameSchema).max(LIMITS.workflowTasks).optional(),
  slots: z.int().positive().optional().describe("How many slots it takes; by default 1"),
  seconds: secondsSchema.optional().describe("A duration that the caller knows, in place of a prediction"),
});

const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).max(LIMITS.workflowTasks);

export const forecastRequestSchema = z.strictObject({
  tasks: listOf(workflowTaskSchema).optional().describe("Leave them out to ask about `run` from its events"),
  wfformat: z.unknown().optional().describe("A WfFormat document, in place of tasks"),
  ...sharedFields,
  slots: z.int().positive().optional().describe("How many tasks can run at once; by default, all"),
  finished: listOf(nameSchema).optional().describe("Ids of the tasks that will not run again"),
  running: listOf(z.strictObject({ id: nameSchema, elapsedSeconds: secondsSchema })).optional(),
  deadlineSeconds: secondsSchema.optional().describe("From now"),
  correlation: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe("Between the errors of tasks of one type, in place of what was learned"),
});

export const holdUpSchema = z.object({
  cause: z.enum(["late-task", "chain", "slots", "queue", "wait"]),
  summary: z.string().describe("A sentence for people"),
  task: z.string(),
  id: z.string().optional(),
  subject: z.string().optional(),
  elapsedSeconds: z.number().optional().describe("Of that task, or of the wait"),
});

export const failureSchema = z.object({
  task: z.string(),
  subject: z.string().optional(),
  endReason: z.string().optional(),
  at: z.string(),
  others: z.int().describe("How many other tasks have failed for good"),
});

/** These are in the answer when it is about a run's events, and not about a list of tasks. */
export const RUN_FIELDS = {
  workflow: z.string(),
  run: z.string(),
  at: z.string().describe("When the forecast was made"),
  state: z.enum(["running", "stalled", "ended", "unknown"]),
  outcome: z.enum(["succeeded", "failed", "cancelled", "unfinished"]).optional().describe("Once it has ended"),
  endedBy: z
    .enum(["engine", "history", "silence"])
    .optional()
    .describe("How the end is known: it was stated, the run's history file ends there, or no more events came"),
  isGuess: z.boolean().optional().describe("It fell silent, and no earlier run shows whether it is complete"),
  isWrappingUp: z.boolean().optional().describe("Every expected task has finished, and the end is not yet known"),
  failure: failureSchema.optional().describe("The first task that failed, and has not been tried again with success"),
  remainingSeconds: z.number().nullable().describe("The same as seconds"),
  atLeastSeconds: z.number().optional().describe("With no finish time: the time left for the tasks known so far"),
  startedAt: z.string().optional(),
  endedAt: z.string().optional(),
  deadlineAt: z.string().optional(),
  progress: z.number().optional().describe("The share of the work that is done, from 0 to 1"),
  pace: z.number().optional().describe("The time that its tasks take, as a multiple of earlier runs'"),
  size: z.number().optional().describe("Tasks expected, as a multiple of earlier runs'"),
  holdingUp: holdUpSchema.optional(),
  earlierRuns: z.int().describe("How many the forecast rests on"),
};

export const workflowForecastSchema = z.object({
  ...z.object(RUN_FIELDS).partial().shape,
  seconds: z.number().nullable().describe("Median time from now to the finish; null where too little is known"),
  quantiles: quantilesSchema.optional(),
  finishAt: z.object({ p05: z.string(), p50: z.string(), p95: z.string() }).optional(),
  cost: quantilesSchema.optional().describe("Of the work that is left"),
  deadlineChance: z.number().optional(),
  criticalPath: z
    .array(z.object({ id: z.string(), task: z.string(), seconds: z.number() }))
    .describe("The longest chain of unfinished tasks, with each one's median time left"),
  criticalPathSeconds: z.number(),
  tasks: z.object({
    finished: z.int(),
    running: z.int(),
    pending: z.int(),
    queued: z.int().optional().describe("Of those pending"),
  }),
  unknown: z
    .array(z.object({ workflow: z.string(), task: z.string(), tasks: z.int() }))
    .optional()
    .describe("Task types with no history and no fallback"),
  withoutUnknown: quantilesSchema.optional().describe("The time to the finish if those took none"),
  warnings: z.array(z.string()).optional().describe("Each is `code: detail`"),
});

export type HoldUp = z.output<typeof holdUpSchema>;
export type WorkflowTaskSpec = z.output<typeof workflowTaskSchema>;
export type ForecastRequest = z.output<typeof forecastRequestSchema>;
export type ForecastRequestInput = z.input<typeof forecastRequestSchema>;
export type WorkflowForecast = z.output<typeof workflowForecastSchema>;
