import { randomUUID } from "node:crypto";
import type { ModelChange, TaskKey } from "@runcast/contract";
import type { Backtest, ModelSummary, Notice, TrainingReason, TrainingRequest } from "@runcast/model";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

/** The right to train one task type. A later claim voids it, so a stalled trainer publishes nothing. */
export interface TrainingClaim {
  request: TrainingRequest;
  token: string;
  servingVersion?: number;
  nextVersion: number;
}

/** How the last training of a task type ended. */
export interface TrainingVerdict {
  atMs: number;
  reason: TrainingReason;
  outcome: "published" | "kept" | "failed";
  detail: string;
}

const MAX_RUNNING_CHARACTERS = 512 * 1024;

const request = script("request-training");
const claim = script<[TrainingReason, string, string | null, string | null] | null>("claim-training");
const settle = script<0 | 1>("settle-training");

/** Running tasks can each be as large as an event, so a request keeps only as many as make a short script. */
export function encodeRequest(training: TrainingRequest): string {
  let characters = 0;
  const running = training.running?.filter(
    (task) => characters < MAX_RUNNING_CHARACTERS && (characters += JSON.stringify(task).length),
  );
  return JSON.stringify({ ...training, running });
}

/** A line for a task type's log of model changes. */
export function encodeChange(
  { version, learner }: Pick<ModelChange, "version" | "learner">,
  { atMs, reason }: Pick<ModelChange, "atMs" | "reason">,
  afterRuns: number,
): string {
  return JSON.stringify({ atMs, reason, version, learner, afterRuns } satisfies ModelChange);
}

/** Makes training due, and ends a rollback's hold. A trainer's sweep queues the job within seconds. */
export async function requestTraining(store: Store, training: TrainingRequest): Promise<void> {
  const { key, reason } = training;
  await request(store.shardOfTask(key), { task: key, reason, request: encodeRequest(training) });
}

/** Takes what is due for a task type, and whatever a crashed trainer left unfinished. Under a hold, that is nothing. */
export async function claimTraining(store: Store, key: TaskKey): Promise<TrainingClaim | undefined> {
  const shard = store.shardOfTask(key);
  const token = randomUUID();
  const reply = await claim(shard, { models: shard.keys.models(key), task: key, token });
  if (!reply) return undefined;
  const [reason, text, serving, latest] = reply;
  return {
    request: { ...(JSON.parse(text) as TrainingRequest), reason },
    token,
    servingVersion: serving ? Number(serving) : undefined,
    nextVersion: Number(latest) + 1,
  };
}

/** Ends a training, and publishes its model if it made one, in one step. False if the claim was void. */
export async function settleTraining(
  store: Store,
  { request: { key }, token }: TrainingClaim,
  verdict: TrainingVerdict,
  model?: { bytes: Uint8Array; summary: ModelSummary; backtest?: Backtest },
): Promise<boolean> {
  const shard = store.shardOfTask(key);
  const args = model && [
    model.summary.version,
    Buffer.from(model.bytes),
    JSON.stringify(model.summary),
    JSON.stringify({ kind: "published", key, model: model.summary, backtest: model.backtest } satisfies Notice),
    encodeChange(model.summary, verdict, model.summary.trainedThroughOrdinal),
  ];
  const named = { models: shard.keys.models(key), task: key, token, verdict: JSON.stringify(verdict) };
  return (await settle(shard, named, { args })) === 1;
}

/** Task types whose training is due or was begun. */
export async function unfinishedTraining(store: Store): Promise<TaskKey[]> {
  return (await store.each(({ redis, keys }) => redis.hkeys(keys.trainingRequests))).flat() as TaskKey[];
}
