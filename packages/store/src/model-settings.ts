import { type ModelSettings, modelSettingsSchema } from "@runcast/model";
import { countSchema, type Environment, readConfig, variableName } from "@runcast/service-kit";
import { z } from "zod";

export const modelSchema = z.object({
  driftThreshold: z.coerce.number().positive().optional(),
  driftWindow: countSchema.optional(),
  maxTaskTypes: countSchema.optional(),
  stage1: z.string().optional(),
  stage2: z.string().optional(),
  clustering: z.string().optional(),
});

/** All services of one system must be given the same. */
export function readModelSettings(env: Environment): ModelSettings {
  const { stage1, stage2, clustering, ...drift } = readConfig(modelSchema, env);
  const twoStage = (stage1 ?? stage2 ?? clustering) ? { stage1, stage2, clustering } : undefined;
  const result = modelSettingsSchema.safeParse({ ...drift, twoStage });
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new Error(`${variableName(String(path.at(-1)))}: ${message}`);
}
