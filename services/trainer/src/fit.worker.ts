import { getPriority, setPriority } from "node:os";
import { taskKey, taskTypeOf } from "@runcast/contract";
import { train } from "@runcast/model";
import { type Environment, messageOf, Service } from "@runcast/service-kit";
import {
  HISTORY_KINDS,
  loadModel,
  openFor,
  type Publication,
  packHistory,
  QueueReplica,
  readHistory,
  readModelSettings,
  Store,
  storedFormOf,
  type TrainingClaim,
} from "@runcast/store";
import { workerData } from "piscina";
import { trainWaits } from "./waits.ts";

export interface Fit {
  model?: Publication;
  verdict: string;
}

/** `interrupted`: the history could not be read. It says nothing about the task type, so the job is tried again. */
export type FitResult = Fit | { interrupted: string };

export interface FitSetup {
  env: Environment;
  address: Store["address"];
  shardCount: number;
}

const NICENESS = 10;

// Predictions come first. Only on Linux does a priority belong to the thread and not to the whole process.
if (process.platform === "linux") setPriority(Math.max(getPriority(), NICENESS));

const { env, address, shardCount } = workerData as FitSetup;
const service = new Service("trainer", env);
const settings = readModelSettings(service.env);
// The thread reads the history itself, so that thousands of runs never pass through the main thread.
const store = new Store(openFor(service, address, { whileAway: "try once" }), address, shardCount);

async function readInputs({ request: { key, lateUpstream = [] }, servingVersion: version }: TrainingClaim) {
  // A history is trained on whenever it has grown, so this is also when it is compressed, out of the way of events.
  for (const kind of HISTORY_KINDS) await packHistory(store, key, kind);
  const upstreamKeys = lateUpstream.map((task) => taskKey({ workflow: taskTypeOf(key).workflow, task }));
  return {
    runs: (await Promise.all(HISTORY_KINDS.map((kind) => readHistory(store, key, kind)))).flat(),
    upstreamRuns: (await Promise.all(upstreamKeys.map((each) => readHistory(store, each, "succeeded")))).flat(),
    serving: version === undefined ? undefined : (await loadModel(store, { key, version })).model,
  };
}

const queues = new QueueReplica(store);

export const fitWaits = () => trainWaits(store, queues);

export default async function fit(claim: TrainingClaim): Promise<FitResult> {
  const inputs = await readInputs(claim).catch((error: unknown) => ({ interrupted: messageOf(error) }));
  if ("interrupted" in inputs) return inputs;
  const { model, verdict, backtest, rescored } = train({
    ...inputs,
    runs: inputs.runs.filter(({ ordinal }) => ordinal <= (claim.throughOrdinal ?? Infinity)),
    request: claim.request,
    version: claim.nextVersion,
    settings,
  });
  return { verdict, model: model && { bytes: storedFormOf(model), summary: model.summary, backtest, rescored } };
}
