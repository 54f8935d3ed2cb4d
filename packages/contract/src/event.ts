import { z } from "zod";
import { adviceSchema } from "./decisions/advice.ts";
import { LIMITS } from "./limits.ts";
import { amountSchema, limitsSchema, nameSchema, secondsSchema, taskSpecSchema, timestampSchema } from "./request.ts";

export const usageSchema = z.object({
  cpuSeconds: amountSchema.optional(),
  userCpuSeconds: amountSchema.optional(),
  systemCpuSeconds: amountSchema.optional(),
  peakMemoryBytes: amountSchema.optional(),
  readBytes: amountSchema.optional(),
  writeBytes: amountSchema.optional(),
  transferBytes: amountSchema.optional(),
  bandwidthBytesPerSecond: amountSchema.optional(),
});

export const USAGE_FIELDS = usageSchema.keyof().options;

export const eventFieldsSchema = taskSpecSchema.extend({
  id: nameSchema.describe("Unique to the attempt within its workflow"),
  status: z
    .enum(["succeeded", "failed", "cancelled", "running", "queued"])
    .default("succeeded")
    .describe("Only a succeeded run is a sample of the duration"),
  endReason: z.enum(["timeout", "memory", "preempted", "error"]).optional().describe("Why it did not succeed"),
  ownLimits: limitsSchema
    .optional()
    .describe("What the task would have asked for without Runcast, where limits are those it ran under"),
  advice: adviceSchema.optional().describe("A copy of the advice in the answer of `limits`"),
  submittedAt: timestampSchema.optional().describe("When it was queued"),
  startedAt: timestampSchema.optional(),
  finishedAt: timestampSchema.optional(),
  durationSeconds: secondsSchema
    .optional()
    .describe("Without time in a queue; may be zero. If absent, finishedAt minus startedAt"),
  usage: usageSchema.optional().describe("What the run consumed"),
  memoryScope: z.literal("node").optional().describe("States that the memory used and requested is per node"),
  imported: z.boolean().optional().describe("It comes from a history file, so its arrival says nothing of when it ran"),
  queueOnly: z
    .boolean()
    .optional()
    .describe("Only its queue learns from it, since other events report the task itself"),
  batchJob: z
    .object({ name: nameSchema, seenBy: z.enum(["engine", "scheduler"]) })
    .optional()
    .describe(
      "For a task that its engine and its batch system both report. Among a workflow's latest 100,000, only the side that comes first counts.",
    ),
  ignored: z.boolean().optional().describe("It failed, and its engine lets the workflow run go on without it"),
  wholeRun: z.boolean().optional().describe("The event spans its whole workflow run, which ends when it does"),
  runOutcome: z
    .enum(["succeeded", "failed", "cancelled"])
    .optional()
    .describe("On the last task of a workflow run: how the engine says that the run ended"),
  graph: z
    .array(z.object({ task: nameSchema, after: z.array(nameSchema).max(LIMITS.graphTasks) }))
    .max(LIMITS.graphTasks)
    .optional()
    .describe("At the start of a whole run: each of its task types, and those that it waits for"),
});

export const eventSchema = eventFieldsSchema.transform((event, context) => {
  const refuse = (field: string, message: string) => {
    context.issues.push({ code: "custom", path: [field], message, input: event });
    return z.NEVER;
  };
  if (event.startedAt && event.finishedAt) {
    const spanSeconds = (Date.parse(event.finishedAt) - Date.parse(event.startedAt)) / 1000;
    if (spanSeconds < 0) return refuse("finishedAt", "is before startedAt");
    if (spanSeconds > LIMITS.durationSeconds) return refuse("finishedAt", "is more than ten years after startedAt");
    event.durationSeconds ??= spanSeconds;
  }
  if (event.status === "succeeded" && event.durationSeconds === undefined) {
    return refuse("durationSeconds", "a succeeded run needs it, or both startedAt and finishedAt");
  }
  return event;
});

export type Usage = z.output<typeof usageSchema>;
export type UsageField = keyof Usage;
export type TaskEvent = z.output<typeof eventSchema>;
/** An event as a producer writes it, before defaults. */
export type TaskEventInput = z.input<typeof eventSchema>;
export type SucceededEvent = TaskEvent & { status: "succeeded"; durationSeconds: number };

/** Whether it reports an attempt's end, rather than that it is queued or running. */
export function hasEnded({ status }: { status?: unknown }): boolean {
  return status !== "queued" && status !== "running";
}

export function isSucceeded(event: TaskEvent): event is SucceededEvent {
  return event.status === "succeeded" && event.durationSeconds !== undefined;
}
