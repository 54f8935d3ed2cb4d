import { z } from "zod";
import { nameSchema, timestampSchema } from "../request.ts";

export const SAVINGS_GROUPINGS = ["task", "workflow", "run", "user", "account"] as const;

export const savingsRequestSchema = z.strictObject({
  workflow: nameSchema.optional(),
  task: nameSchema.optional(),
  run: nameSchema.optional(),
  by: z.enum(SAVINGS_GROUPINGS).optional().describe("User and account need the full token, over HTTP"),
  since: timestampSchema.optional().describe("Attempts that ended from then on. It is rounded down to the hour."),
  until: timestampSchema.optional().describe("Attempts that ended before then. It is rounded up to the hour."),
});

/** Who used what is for operators. Schedulers' tokens are handed to every user of a cluster. */
export const needsFullToken = ({ by }: { by?: unknown }) => by === "user" || by === "account";

/** An attempt that the advice killed would not have been needed without it, so it adds to `advised` alone. */
export const outcomeSchema = z.object({
  attempts: z.number(),
  changed: z.number().describe("Attempts whose limits the advice changed"),
  ownByteSeconds: z.number().describe("Memory times run time, under the tasks' own limits"),
  advisedByteSeconds: z.number().describe("The same under the advice, killed attempts included"),
  ownSeconds: z.number().describe("The sum of the tasks' own time limits"),
  advisedSeconds: z.number().describe("The same under the advice, killed attempts included"),
  kills: z.number().describe("Attempts killed at a limit that the advice had lowered"),
  lostSeconds: z.number().describe("How long those had run"),
  lostCoreSeconds: z.number().describe("The same, times their cores"),
});

export const sumsSchema = z.object({
  attempts: z.number().describe("Ended attempts that asked Runcast, in any mode"),
  made: outcomeSchema.describe("Where the advice was applied"),
  wouldHave: outcomeSchema.describe("In log-only mode, had the advice been applied"),
  coreSeconds: z.number().describe("Cores times run time, of the attempts that state their cores and CPU time"),
  idleCoreSeconds: z.number().describe("The part of that which was not used"),
});

export const savingsGroupSchema = sumsSchema.extend({
  workflow: z.string().optional().describe("Of a task type or a workflow run"),
  name: z.string().nullable().describe("Null for the attempts that state none"),
});

export const savingsSchema = z.object({
  summary: z.string().describe("One line of text, as for the end of a workflow run"),
  total: sumsSchema,
  groups: z.array(savingsGroupSchema).describe("With `by`: the largest 1,000, by the memory that they ask for"),
  omittedGroups: z.int(),
  keptSince: z
    .string()
    .optional()
    .describe("Present where sums of the period from before this time are no longer kept"),
});

export type SavingsRequest = z.output<typeof savingsRequestSchema>;
export type Outcome = z.output<typeof outcomeSchema>;
export type Sums = z.output<typeof sumsSchema>;
export type SavingsGroup = z.output<typeof savingsGroupSchema>;
export type Savings = z.output<typeof savingsSchema>;
