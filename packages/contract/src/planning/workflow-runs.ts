import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { DEFAULT_WORKFLOW, nameSchema, secondsSchema, timestampSchema } from "../request.ts";
import { RUN_FIELDS, workflowForecastSchema } from "./forecast.ts";

/** What `forecast` answers about a run, where these fields are always there. */
export const runForecastSchema = workflowForecastSchema.extend(RUN_FIELDS);

export const runsRequestSchema = z.strictObject({
  workflow: nameSchema.optional(),
  limit: z.int().min(0).max(LIMITS.batchItems).default(50).describe("For each list; `underWayCount` covers all"),
});

export const runListSchema = z.object({
  underWayCount: z.int(),
  underWay: z.array(runForecastSchema).describe("Latest start first"),
  recent: z.array(runForecastSchema).describe("Those that have ended, latest first"),
});

export const timelineRequestSchema = z.strictObject({
  workflow: nameSchema.default(DEFAULT_WORKFLOW),
  run: nameSchema,
});

export const timelineBarSchema = z.object({
  state: z.enum(["finished", "failed", "cancelled", "interrupted", "running", "queued", "expected"]),
  from: z.string(),
  to: z.string().describe("Now, for a task that is running or queued"),
  expectedEnd: z.string().optional().describe("Of a running task"),
  tasks: z.int().describe("More than one where bars were merged, and for those expected"),
  id: z.string().optional().describe("Of a task that is running or queued"),
  subject: z.string().optional(),
});

export const timelineStageSchema = z.object({
  task: z.string(),
  finished: z.int(),
  failed: z.int(),
  cancelled: z.int(),
  interrupted: z.int().describe("Still running when the run ended"),
  running: z.int(),
  queued: z.int(),
  expected: z.int(),
  bars: z.array(timelineBarSchema),
});

export const runTimelineSchema = runForecastSchema.extend({
  stages: z.array(timelineStageSchema).describe("One for each task type, in the order of their starts"),
});

export const deadlineRequestSchema = z.strictObject({
  workflow: nameSchema.default(DEFAULT_WORKFLOW),
  run: nameSchema.optional().describe("By default, every run of the workflow"),
  withinSeconds: secondsSchema.optional().describe("From a run's start. With no time at all, the deadline is lifted."),
  dueAt: timestampSchema.optional().describe("In place of withinSeconds, for one run"),
});

export type RunForecast = z.output<typeof runForecastSchema>;
export type RunList = z.output<typeof runListSchema>;
export type RunTimeline = z.output<typeof runTimelineSchema>;
export type TimelineBar = z.output<typeof timelineBarSchema>;
export type TimelineStage = z.output<typeof timelineStageSchema>;
export type DeadlineRequest = z.output<typeof deadlineRequestSchema>;
