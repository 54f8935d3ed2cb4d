import { z } from "zod";
import { predictionSchema } from "../prediction.ts";
import { limitsSchema, taskSpecSchema } from "../request.ts";

export const DEFAULT_RISK = 0.01;

const RISK_RANGE = { error: "expected a ratio from 0.0001 to 0.5, such as 0.01 for 1%" };

export const limitsRequestSchema = taskSpecSchema.extend({
  risk: z
    .number(RISK_RANGE)
    .min(0.0001, RISK_RANGE)
    .max(0.5, RISK_RANGE)
    .default(DEFAULT_RISK)
    .describe("The accepted chance of being killed at either limit"),
  goal: z
    .enum(["risk", "least-waste"])
    .optional()
    .describe("With least-waste, memory is what wastes least over kills and spare room, for an engine that retries"),
  ceiling: taskSpecSchema.shape.limits.describe("The most that can be had, such as the partition's or the node's"),
  engine: z.enum(["slurm", "nextflow", "snakemake"]).optional().describe("Adds what this engine needs beyond the task"),
  lastAttempt: z
    .object({
      limits: limitsSchema.describe("What it ran under"),
      endReason: z.enum(["timeout", "memory", "preempted", "error"]).optional().describe("Absent where unknown"),
    })
    .optional()
    .describe("The attempt that has just failed. The answer is then for its retry, and limits stays the task's own."),
});

const tallySchema = z.object({
  checked: z.int().describe("Succeeded runs compared with the limit advised for them at the default risk"),
  exceeded: z.int().describe("Those that needed more"),
  killed: z.int().describe("Runs killed at the limit that they had requested, whoever chose it"),
});

export const limitTalliesSchema = z.object({ seconds: tallySchema, memoryBytes: tallySchema });

const pasteSchema = z.object({
  slurm: z.string().describe("Options of sbatch or srun, or of an #SBATCH line"),
  nextflow: z.string().describe("Directives of a process"),
  nextflowConfig: z.string().describe("Settings of a withName block"),
  snakemake: z.string().describe("The resources of a rule"),
});

export const limitAdviceSchema = predictionSchema.pick({ id: true, basis: true, samples: true }).extend({
  risk: z.number(),
  seconds: z.int().nullable().describe("Wall time; the request's own if it is unfamiliar, and null if it has none"),
  memoryBytes: z.int().nullable().describe("Memory; the request's own if it is unfamiliar, and null if it has none"),
  reason: z.string().describe("Why these limits, in a sentence or two"),
  retries: z
    .array(z.object({ seconds: z.int().nullable(), memoryBytes: z.int().nullable() }))
    .optional()
    .describe("The limits for each further attempt after a kill; absent where both limits are declined"),
  paste: pasteSchema.optional().describe("Absent where both limits are declined"),
  track: limitTalliesSchema.describe("How this task type's runs have fared"),
  warnings: predictionSchema.shape.warnings,
});

export type LimitsRequest = z.output<typeof limitsRequestSchema>;
export type LimitsRequestInput = z.input<typeof limitsRequestSchema>;
export type LimitTally = z.output<typeof tallySchema>;
export type LimitAdvice = z.output<typeof limitAdviceSchema>;
