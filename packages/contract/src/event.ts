import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { amountSchema, nameSchema, secondsSchema, taskSpecSchema, timestampSchema } from "./request.ts";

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

const eventFieldsSchema = taskSpecSchema.extend({
  id: nameSchema,
  status: z.enum(["succeeded", "failed", "cancelled", "running"]).default("succeeded"),
  endReason: z.enum(["timeout", "memory", "preempted", "error"]).optional(),
  submittedAt: timestampSchema.optional(),
  startedAt: timestampSchema.optional(),
  finishedAt: timestampSchema.optional(),
  durationSeconds: secondsSchema.optional(),
  usage: usageSchema.optional(),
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

export function isSucceeded(event: TaskEvent): event is SucceededEvent {
  return event.status === "succeeded" && event.durationSeconds !== undefined;
}
