import { z } from "zod";
import { LIMITS } from "../limits.ts";
import { withoutNulls } from "../parse.ts";
import { predictionSchema, quantilesSchema } from "../prediction.ts";
import { amountSchema, machineSchema, nameSchema, secondsSchema, taskSpecSchema } from "../request.ts";

// Planning requests are strict: a misspelt deadline or price, if ignored, would give a confident wrong answer.
export const candidateSchema = z.strictObject({
  name: nameSchema.optional().describe("By default the machine's type, host or provider"),
  machine: machineSchema,
  pricePerHour: amountSchema,
  startupSeconds: secondsSchema.default(0).describe("Billed time before the task can start"),
  minimumBilledSeconds: secondsSchema.default(0),
});

export const machinesRequestSchema = z.strictObject({
  ...taskSpecSchema.omit({ machine: true }).shape,
  candidates: z
    .array(z.preprocess((candidate: z.input<typeof candidateSchema>) => withoutNulls(candidate), candidateSchema))
    .min(1)
    .max(LIMITS.candidateMachines),
  deadlineSeconds: secondsSchema.optional().describe("From now"),
  confidence: z.number().gt(0).lt(1).default(0.95).describe("The least chance of fitting in time and memory"),
  goal: z.enum(["cost", "time"]).default("cost"),
});

const optionSchema = predictionSchema.pick({ basis: true, warnings: true }).extend({
  name: z.string(),
  seconds: z.number().nullable().describe("Median time to the finish, with start-up; null when the basis is none"),
  quantiles: quantilesSchema.optional(),
  cost: z.number().optional().describe("The mean, in the currency of the prices"),
  costQuantiles: quantilesSchema.optional(),
  deadlineChance: z.number().optional(),
  memoryChance: z.number().optional().describe("The chance that the peak fits in machine.memoryBytes"),
});

export const machineChoiceSchema = z.object({
  id: z.string().optional(),
  best: z.string().nullable().describe("A candidate's name; null where nothing is known of the task"),
  confident: z.boolean().describe("False where the best falls short of the confidence, or the task never ran on it"),
  reason: z.string(),
  candidates: z.array(optionSchema).describe("In the order given"),
});

export type Candidate = z.output<typeof candidateSchema>;
export type MachinesRequest = z.output<typeof machinesRequestSchema>;
export type MachinesRequestInput = z.input<typeof machinesRequestSchema>;
export type MachineOption = z.output<typeof optionSchema>;
export type MachineChoice = z.output<typeof machineChoiceSchema>;
