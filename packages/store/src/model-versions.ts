import type { ModelRecord, TaskKey } from "@runcast/contract";
import type { ModelSummary, Notice } from "@runcast/model";
import type { Redis } from "ioredis";
import { APPEND_NOTICES } from "./inbox.ts";
import { KEPT_MODEL_VERSIONS } from "./journal.ts";
import { KEYS } from "./keys.ts";
import { decodeChanges, encodeChange, LOG_CHANGE } from "./model-changes.ts";
import { script } from "./script.ts";
import type { TrainingVerdict } from "./training.ts";

/** Lua: a version is still stored for a moment after it has fallen out of the kept ones, so the numbers decide. */
const KEPT_RANGE = `
local function keptRange(models)
  local latest = tonumber(redis.call('HGET', models, 'latest') or 0)
  return latest - ${KEPT_MODEL_VERSIONS - 1}, latest
end`;

const read = script<[[string | null, string | null, string | null], number, number, string[]]>(
  `${KEPT_RANGE}
local key, models = take(), take()
local summaries, oldest, latest = {}, keptRange(models)
for version = oldest, latest do
  summaries[#summaries + 1] = redis.call('HGET', models, 'summary:' .. version) or nil
end
return {
  redis.call('HMGET', models, 'serving', 'verdict', 'changes'),
  redis.call('HEXISTS', '${KEYS.heldModels}', key),
  redis.call('HEXISTS', '${KEYS.pendingTraining}', key) + redis.call('HEXISTS', '${KEYS.activeTraining}', key),
  summaries,
}`,
  { whenFull: true },
);

export async function readModelRecord(
  redis: Redis,
  key: TaskKey,
): Promise<Omit<ModelRecord, "kept"> & { kept: ModelSummary[] }> {
  const [[serving, verdict, changes], held, trainings, summaries] = await read(redis, [key, KEYS.models(key)]);
  return {
    serving: serving ? Number(serving) : undefined,
    held: held === 1,
    training: trainings > 0,
    kept: summaries.map((text) => JSON.parse(text) as ModelSummary),
    changes: decodeChanges(changes),
    lastTraining: verdict ? (JSON.parse(verdict) as TrainingVerdict) : undefined,
  };
}

const hold = script<number | null>(
  `${APPEND_NOTICES}${LOG_CHANGE}${KEPT_RANGE}
local key, models, version, change, notice = take(), take(), take(), take(), take()
if tonumber(version) < keptRange(models) or redis.call('HEXISTS', models, 'model:' .. version) == 0 then return nil end
for _, hash in ipairs({'${KEYS.pendingTraining}', '${KEYS.activeTraining}', '${KEYS.trainingClaims}'}) do
  redis.call('HDEL', hash, key)
end
redis.call('HSET', '${KEYS.heldModels}', key, version)
redis.call('HSET', models, 'serving', version)
logChange(models, change)
return append({notice})`,
  { whenFull: true },
);

/**
 * Serves a kept version, voids any training under way, and holds off training until `requestTraining`.
 * Gives the count that `foldedCount` reaches once it has effect, or nothing if the version is no longer kept.
 */
export async function rollBack(
  redis: Redis,
  key: TaskKey,
  model: ModelSummary,
  afterRuns: number,
): Promise<number | undefined> {
  const change = encodeChange(model, { atMs: Date.now(), reason: "rollback" }, afterRuns);
  const notice = JSON.stringify({ kind: "published", key, model } satisfies Notice);
  return (await hold(redis, [key, KEYS.models(key), model.version, change, notice])) ?? undefined;
}

export async function heldTaskTypes(redis: Redis): Promise<Set<TaskKey>> {
  return new Set((await redis.hkeys(KEYS.heldModels)) as TaskKey[]);
}
