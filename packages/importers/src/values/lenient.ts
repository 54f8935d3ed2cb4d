import { z } from "zod";
import { instantMs, parseTime } from "./dates.ts";

/** Versions of an engine disagree on their fields' types, and an odd field is no reason to lose a run. */
export const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

export const nameText = z.string().min(1).max(1000);
export const optionalText = lenient(z.string().min(1));
export const optionalAmount = lenient(z.number().nonnegative());

/** These formats demand a zone. A time without one is read as UTC, which leaves durations right. */
export const isoTimeMs = z
  .string()
  .max(100)
  .transform((text) => (/^\d{4}-.*:/.test(text) ? instantMs(parseTime(text)) : undefined))
  .pipe(z.number({ error: "expected an ISO 8601 time" }));
