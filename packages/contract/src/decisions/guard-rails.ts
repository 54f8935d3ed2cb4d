import { z } from "zod";
import { limitAdviceSchema } from "../planning/limit-advice.ts";
import { nameSchema, secondsSchema } from "../request.ts";
import { adviceSchema, modeSchema } from "./advice.ts";

export const MAX_RAILS = 1_000;

const CUT_RANGE = { error: "expected a ratio from 0 to 1, such as 0.5 for half" };
const MAX_FLOOR_BYTES = 2 ** 50;

// Strict, since a misspelt `workflow` would otherwise change the rail of everything.
export const railSchema = z.strictObject({
  workflow: nameSchema.optional().describe("Without it, the rail is for everything"),
  task: nameSchema.optional().describe("One task type of that workflow"),
  mode: modeSchema.optional(),
  floorSeconds: secondsSchema.optional().describe("No time limit is cut below this"),
  floorMemoryBytes: z.number().nonnegative().max(MAX_FLOOR_BYTES).optional().describe("No memory is cut below this"),
  largestCut: z
    .number(CUT_RANGE)
    .min(0, CUT_RANGE)
    .max(1, CUT_RANGE)
    .optional()
    .describe("The largest share of a task's own limit that advice may take away"),
});

export const setRailRequestSchema = railSchema
  .extend({ clear: z.boolean().optional().describe("Drops the rail's earlier settings. Without it they are kept.") })
  .refine(({ workflow, task }) => task === undefined || workflow !== undefined, {
    error: "a task type's rail needs its workflow",
    path: ["workflow"],
  });

export const switchAdviceRequestSchema = z.strictObject({
  stopped: z.boolean().describe("While it is true, every task keeps its own limits, whatever the rails say"),
});

export const guardRailsRequestSchema = z.object({});

export const guardRailsSchema = z.object({
  stopped: z.boolean().describe("All advice is switched off"),
  rails: z.array(railSchema).describe("Each setting comes from the narrowest rail that has it"),
});

export const guardedLimitsSchema = limitAdviceSchema.extend({
  mode: modeSchema.describe("Under log-only and off, the limits to apply are the request's own"),
  advice: adviceSchema.describe("Copy it into the task's events"),
});

export type Rail = z.output<typeof railSchema>;
export type SetRailRequest = z.output<typeof setRailRequestSchema>;
export type GuardRails = z.output<typeof guardRailsSchema>;
export type GuardedLimits = z.output<typeof guardedLimitsSchema>;
