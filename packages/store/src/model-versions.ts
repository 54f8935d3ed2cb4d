import type { ModelChange, ModelRecord, TaskKey } from "@runcast/contract";
import type { ModelSummary, Notice } from "@runcast/model";
import type { Ticket } from "./inbox.ts";
import { script } from "./script.ts";
import type { Store } from "./store.ts";
import { encodeChange, type TrainingVerdict } from "./training.ts";

/** The serving model and those that a rollback can return to. */
export const KEPT_MODEL_VERSIONS = 4;

const read = script<[[string | null, string | null, string | null], number, number, string[]]>("read-model-record");
const hold = script<number | null>("roll-back");

export async function readModelRecord(
  store: Store,
  key: TaskKey,
): Promise<Omit<ModelRecord, "kept"> & { kept: ModelSummary[] }> {
  const shard = store.shardOfTask(key);
  const [[serving, verdict, changes], held, trainings, summaries] = await read(shard, {
    models: shard.keys.models(key),
    task: key,
    keptVersions: KEPT_MODEL_VERSIONS,
  });
  return {
    serving: serving ? Number(serving) : undefined,
    held: held === 1,
    training: trainings > 0,
    kept: summaries.map((text) => JSON.parse(text) as ModelSummary),
    changes: changes ? changes.split("\n").map((line) => JSON.parse(line) as ModelChange) : [],
    lastTraining: verdict ? (JSON.parse(verdict) as TrainingVerdict) : undefined,
  };
}

/**
 * Serves a kept version, voids any training under way, and holds off training until `requestTraining`.
 * Gives nothing if the version is no longer kept.
 */
export async function rollBack(
  store: Store,
  key: TaskKey,
  model: ModelSummary,
  afterRuns: number,
): Promise<Ticket | undefined> {
  const shard = store.shardOfTask(key);
  const appended = await hold(shard, {
    models: shard.keys.models(key),
    task: key,
    version: model.version,
    keptVersions: KEPT_MODEL_VERSIONS,
    change: encodeChange(model, { atMs: Date.now(), reason: "rollback" }, afterRuns),
    notice: JSON.stringify({ kind: "published", key, model } satisfies Notice),
  });
  return appended === null ? undefined : [[shard.index, appended]];
}

export async function heldTaskTypes(store: Store): Promise<Set<TaskKey>> {
  return new Set((await store.each(({ redis, keys }) => redis.hkeys(keys.heldModels))).flat() as TaskKey[]);
}
