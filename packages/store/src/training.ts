import { randomUUID } from "node:crypto";
import type { TaskKey } from "@runcast/contract";
import type { ModelSummary, Notice, TrainingReason, TrainingRequest } from "@runcast/model";
import type { Redis } from "ioredis";
import { APPEND_NOTICES } from "./inbox.ts";
import { KEYS } from "./keys.ts";
import { encodeChange, LOG_CHANGE } from "./model-changes.ts";
import { script } from "./script.ts";

/** Lua: stores a request, as "REASON JSON". It replaces an earlier one, but keeps the weightier reason. */
export const MERGE_REQUEST = `
local WEIGHTS = { growth = 1, manual = 2, drift = 3 }
local function mergeRequest(hash, key, request)
  local reason, details = string.match(request, '^(%a+) (.*)$')
  local earlier = string.match(redis.call('HGET', hash, key) or reason, '^%a+')
  if WEIGHTS[earlier] > WEIGHTS[reason] then reason = earlier end
  redis.call('HSET', hash, key, reason .. ' ' .. details)
end`;

export function encodeRequest(request: TrainingRequest): string {
  return `${request.reason} ${JSON.stringify(request)}`;
}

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

const request = script(`${MERGE_REQUEST}
local key = take()
redis.call('HDEL', '${KEYS.heldModels}', key)
mergeRequest('${KEYS.pendingTraining}', key, take())`);

/** Makes training due, and ends a rollback's hold. A trainer's sweep queues the job within seconds. */
export async function requestTraining(redis: Redis, training: TrainingRequest): Promise<void> {
  await request(redis, [training.key, encodeRequest(training)]);
}

const claim = script<[string, string | null, string | null] | null>(`${MERGE_REQUEST}
local key, models, token = take(), take(), take()
if redis.call('HEXISTS', '${KEYS.heldModels}', key) == 1 then redis.call('HDEL', '${KEYS.pendingTraining}', key) end
local pending = redis.call('HGET', '${KEYS.pendingTraining}', key)
if pending then
  mergeRequest('${KEYS.activeTraining}', key, pending)
  redis.call('HDEL', '${KEYS.pendingTraining}', key)
end
local request = redis.call('HGET', '${KEYS.activeTraining}', key)
if not request then return nil end
redis.call('HSET', '${KEYS.trainingClaims}', key, token)
return {request, unpack(redis.call('HMGET', models, 'serving', 'latest'))}`);

/** Takes what is due for a task type, and whatever a crashed trainer left unfinished. Under a hold, that is nothing. */
export async function claimTraining(redis: Redis, key: TaskKey): Promise<TrainingClaim | undefined> {
  const token = randomUUID();
  const reply = await claim(redis, [key, KEYS.models(key), token]);
  if (!reply) return undefined;
  const [text, serving, latest] = reply;
  const reason = text.slice(0, text.indexOf(" ")) as TrainingReason;
  return {
    request: { ...(JSON.parse(text.slice(reason.length)) as TrainingRequest), reason },
    token,
    servingVersion: serving ? Number(serving) : undefined,
    nextVersion: Number(latest) + 1,
  };
}

const settle = script<0 | 1>(`${APPEND_NOTICES}${LOG_CHANGE}
local key, models, token, verdict = take(), take(), take(), take()
if redis.call('HGET', '${KEYS.trainingClaims}', key) ~= token then return 0 end
redis.call('HDEL', '${KEYS.trainingClaims}', key)
redis.call('HDEL', '${KEYS.activeTraining}', key)
redis.call('HSET', models, 'verdict', verdict)
local version, bytes, summary, notice = take(), take(), take(), take()
if version then
  redis.call('HSET', models, 'model:' .. version, bytes, 'summary:' .. version, summary, 'serving', version, 'latest', version)
  logChange(models, take())
  append({notice})
end
return 1`);

/** Ends a training, and publishes its model if it made one, in one step. False if the claim was void. */
export async function settleTraining(
  redis: Redis,
  { request: { key }, token }: TrainingClaim,
  verdict: TrainingVerdict,
  model?: { bytes: Uint8Array; summary: ModelSummary },
): Promise<boolean> {
  const publication = model
    ? [
        model.summary.version,
        Buffer.from(model.bytes),
        JSON.stringify(model.summary),
        JSON.stringify({ kind: "published", key, model: model.summary } satisfies Notice),
        encodeChange(model.summary, verdict, model.summary.trainedThroughOrdinal),
      ]
    : [];
  return (await settle(redis, [key, KEYS.models(key), token, JSON.stringify(verdict), ...publication])) === 1;
}

/** Task types whose training is due or was begun. */
export async function unfinishedTraining(redis: Redis): Promise<TaskKey[]> {
  const keys = await Promise.all([redis.hkeys(KEYS.pendingTraining), redis.hkeys(KEYS.activeTraining)]);
  return [...new Set(keys.flat())] as TaskKey[];
}
