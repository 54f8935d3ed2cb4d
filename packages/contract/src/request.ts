import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const DEFAULT_WORKFLOW = "default";

export const nameSchema = z.string().min(1).max(LIMITS.nameCharacters);
export const amountSchema = z.number().nonnegative().max(1e30);
export const secondsSchema = z.number().nonnegative().max(LIMITS.durationSeconds);
export const timestampSchema = z.iso.datetime({
  offset: true,
  error: "expected an ISO 8601 time with a zone, such as 2026-03-01T10:00:00Z",
});

export const machineSchema = z.object({
  provider: nameSchema.optional(),
  type: nameSchema.optional(),
  host: nameSchema.optional(),
  vcpus: amountSchema.optional(),
  memoryBytes: amountSchema.optional(),
});

export const limitsSchema = z.object({ seconds: amountSchema.optional(), memoryBytes: amountSchema.optional() });

/** A queue belongs to a cluster and a partition, and all workflows that submit there share it. */
export const queueSchema = z.object({
  cluster: nameSchema.optional(),
  partition: nameSchema.optional(),
  jobId: nameSchema.optional(),
});

const inputValueSchema = z.union([z.number(), z.string().max(LIMITS.labelCharacters), z.boolean()], {
  error: "expected a finite number, a string or a boolean",
});

const inputsSchema = z
  .record(nameSchema, inputValueSchema)
  .refine((inputs) => Object.keys(inputs).length <= LIMITS.inputsPerEvent, {
    error: `more than ${LIMITS.inputsPerEvent} inputs`,
  });

/** What is known about a task before it runs. Events and requests share it. */
export const taskSpecSchema = z.object({
  id: nameSchema.optional().describe("The attempt. It comes back in the answer"),
  workflow: nameSchema.default(DEFAULT_WORKFLOW).describe("With task, it names the task type"),
  task: nameSchema.describe("Each task type has its own history and model"),
  run: nameSchema.optional().describe("The workflow run that the task is part of"),
  subject: nameSchema.optional().describe("What the task works on: a sample, a table, a Nextflow tag"),
  parents: z.array(nameSchema).max(LIMITS.parentsPerEvent).optional().describe("The ids of its upstream tasks"),
  version: nameSchema.optional().describe("The tool's version, or its container"),
  limits: limitsSchema.optional().describe("The time and memory requested of the scheduler"),
  machine: machineSchema.optional().describe("Where it runs, as far as that is known"),
  queue: queueSchema.optional().describe("Where the task waits to start"),
  inputs: inputsSchema.optional().describe("Numbers, strings or booleans that are known beforehand, under any names"),
});

export const requestSchema = taskSpecSchema.extend({
  elapsedSeconds: secondsSchema.optional().describe("How long the task has been running already"),
});

export type TaskSpec = z.output<typeof taskSpecSchema>;
export type Machine = z.output<typeof machineSchema>;
export type InputValue = z.output<typeof inputValueSchema>;
export type PredictionRequest = z.output<typeof requestSchema>;
/** A request as a caller writes it, before defaults. */
export type PredictionRequestInput = z.input<typeof requestSchema>;
