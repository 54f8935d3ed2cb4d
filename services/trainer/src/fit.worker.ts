import { getPriority, setPriority } from "node:os";
import { encodeModel, type ModelSummary, type Run, train } from "@runcast/model";
import { type Environment, messageOf, Service } from "@runcast/service-kit";
import { loadModel, openRedis, readHistory, readModelSettings, type TrainingClaim } from "@runcast/store";
import { workerData } from "piscina";

export interface Fit {
  model?: { bytes: Uint8Array; summary: ModelSummary };
  verdict: string;
}

/** `interrupted`: the history could not be read. It says nothing about the task type, so the job is tried again. */
export type FitResult = Fit | { interrupted: string };

const NICENESS = 10;

// Predictions come first. Only on Linux does a priority belong to the thread and not to the whole process.
if (process.platform === "linux") setPriority(Math.max(getPriority(), NICENESS));

const service = new Service("trainer", workerData as Environment);
const settings = readModelSettings(service.env);
// The thread reads the history itself, so that thousands of runs never pass through the main thread.
const redis = openRedis(service, { maxRetriesPerRequest: 0 });

async function readInputs({ request: { key }, servingVersion: version }: TrainingClaim) {
  const runs: Run[] = [];
  for await (const run of readHistory(redis, key, "succeeded")) runs.push(run);
  return { runs, serving: version === undefined ? undefined : (await loadModel(redis, { key, version })).model };
}

export default async function fit(claim: TrainingClaim): Promise<FitResult> {
  const inputs = await readInputs(claim).catch((error: unknown) => ({ interrupted: messageOf(error) }));
  if ("interrupted" in inputs) return inputs;
  const { model, verdict } = train({ ...inputs, request: claim.request, version: claim.nextVersion, settings });
  return { verdict, model: model && { bytes: encodeModel(model), summary: model.summary } };
}
