import { z } from "zod";
import { usageSchema } from "./event.ts";

/** Each widens the interval. `may-pass-limit` and `beyond-history` only inform. */
const WARNING_CODES = [
  "unseen-machine",
  "unseen-version",
  "missing-input",
  "unknown-input",
  "input-out-of-range",
] as const;

export const quantilesSchema = z.object({ p05: z.number(), p50: z.number(), p95: z.number() });

export const predictionSchema = z.object({
  id: z.string().optional().describe("The request's"),
  seconds: z.number().nullable().describe("Median of the total duration; null when the basis is none"),
  quantiles: quantilesSchema.optional().describe("Nine runs in ten should fall between p05 and p95"),
  remainingSeconds: z.number().optional().describe("Median time left, when the request had elapsedSeconds"),
  usage: usageSchema.optional().describe("Median of each runtime parameter that past runs reported"),
  usageQuantiles: z.object({ peakMemoryBytes: quantilesSchema }).optional(),
  basis: z.enum(["model", "history", "similar", "none"]).describe("What answered"),
  samples: z.int().describe("Succeeded runs of this task type"),
  model: z
    .object({ version: z.int(), learner: z.string() })
    .optional()
    .describe("The published model, if one answered"),
  borrowedFrom: z
    .object({ workflow: z.string(), task: z.string() })
    .optional()
    .describe("The task type that a similar answer came from"),
  similarBy: z
    .enum([
      "name",
      "numbered-name-and-request",
      "user-and-request",
      "numbered-name",
      "user-and-limit",
      "user",
      "request",
    ])
    .optional()
    .describe(
      "What the task has in common with those that answered for it. `name`: the same task in another workflow, or one " +
        "that differs only in letter case or a Nextflow path. `numbered-name`: the user's jobs whose names differ only " +
        "in numbers. `request` and `limit`: the same request, or the same time limit",
    ),
  warnings: z.array(z.string()).optional().describe("Each is `code: detail`"),
});

export type WarningCode = (typeof WARNING_CODES)[number];
export type Quantiles = z.output<typeof quantilesSchema>;
export type Prediction = z.output<typeof predictionSchema>;
