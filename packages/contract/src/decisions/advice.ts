import { z } from "zod";
import { amountSchema } from "../request.ts";

export const MODES = ["on", "log-only", "off"] as const;
export const modeSchema = z.enum(MODES);

const REASON_CHARACTERS = 2_000;

/** The same object in the answer of `limits` and in events, so that an engine's glue copies it whole. */
export const adviceSchema = z.object({
  seconds: amountSchema.nullish().describe("The wall time that Runcast advised; null where it advised none"),
  memoryBytes: amountSchema.nullish().describe("The memory that Runcast advised; null where it advised none"),
  // A reason can quote a user's long names, which must not get the event rejected.
  reason: z
    .string()
    .overwrite((text) => text.slice(0, REASON_CHARACTERS))
    .optional(),
  mode: modeSchema.describe("Whether the advice was applied (on), only recorded (log-only) or withheld (off)"),
});

export type Mode = z.output<typeof modeSchema>;
export type Advice = z.output<typeof adviceSchema>;
