import { randomUUID } from "node:crypto";
import type { ModelChange, TaskKey } from "@runcast/contract";
import type { ModelSummary, Notice, TrainingReason, TrainingRequest, TrainingResult } from "@runcast/model";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

/** The right to train one task type. A later claim voids it, so a stalled trainer publishes nothing. */
export interface TrainingClaim {
  request: TrainingRequest;
  token: string;
  servingVersion?: number;
  nextVersion: number;
  /** Later runs are left out, as they were from the model that a rollback held before an upgrade. */
  throughOrdinal?: number;
}

/** A new model, with what its backtest found if there was one. */
export interface Publication extends Pick<TrainingResult, "backtest" | "rescored"> {
  bytes: Uint8Array;
  summary: ModelSummary;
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
const claim = script<[TrainingReason, string, ...(string | null)[]] | null>("claim-training");
const find = script<[TaskKey, TrainingReason][]>("find-training");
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
  const [reason, text, serving, latest, throughOrdinal] = reply;
  return {
    request: { ...(JSON.parse(text) as TrainingRequest), reason },
    token,
    servingVersion: serving ? Number(serving) : undefined,
    nextVersion: Number(latest) + 1,
    throughOrdinal: throughOrdinal ? Number(throughOrdinal) : undefined,
  };
}

/** Ends a training, and publishes its model if it made one, in one step. False if the claim was void. */
export async function settleTraining(
  store: Store,
  { request: { key }, token }: TrainingClaim,
  verdict: TrainingVerdict,
  model?: Publication,
): Promise<boolean> {
  const shard = store.shardOfTask(key);
  const args = model && [
    model.summary.version,
    Buffer.from(model.bytes),
    JSON.stringify(model.summary),
    JSON.stringify({ kind: "published", key, model: model.summary, backtest: model.backtest } satisfies Notice),
    encodeChange(model.summary, verdict, model.summary.trainedThroughOrdinal),
    ...(model.rescored?.length ? [JSON.stringify(model.rescored)] : []),
  ];
  const named = { models: shard.keys.models(key), task: key, token, verdict: JSON.stringify(verdict) };
  return (await settle(shard, named, { args })) === 1;
}

/** Some of the task types whose training was begun, or may begin now. A shard whose node is away holds up no other. */
export async function unfinishedTraining({ shards }: Store): Promise<Pick<TrainingRequest, "key" | "reason">[]> {
  const found = await Promise.allSettled(shards.map((shard) => find(shard)));
  return found
    .flatMap((each) => (each.status === "fulfilled" ? each.value : []))
    .map(([key, reason]) => ({ key, reason }));
}

/** The task types whose history came in bulk, and has yet to be trained on and scored. */
export async function backloggedTaskTypes(store: Store): Promise<Set<TaskKey>> {
  // Training goes from pending to active. Read in that order, none can be missed in both.
  const reasons = await store.each(({ redis, keys }) =>
    Promise.all([redis.hgetall(keys.pendingTraining), redis.hgetall(keys.activeTraining)]),
  );
  const due = reasons.flat().flatMap((byKey) => Object.entries(byKey));
  return new Set(due.filter(([, reason]) => reason === "backlog").map(([key]) => key as TaskKey));
}
