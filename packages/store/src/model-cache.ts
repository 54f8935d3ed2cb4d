import { promisify } from "node:util";
import { gunzip, gzipSync } from "node:zlib";
import type { TaskKey } from "@runcast/contract";
import { decodeModel, encodeModel, type TaskModel } from "@runcast/model";
import { LRUCache } from "lru-cache";
import type { Store } from "./store.ts";

export interface ModelVersion {
  key: TaskKey;
  version: number;
}

/** Without a model where the stored one is damaged or gone. */
export interface LoadedModel {
  model?: TaskModel;
  /** Of memory, estimated. */
  bytes: number;
  damage?: unknown;
}

/** A damaged model is looked at again after this long, in case its repair was lost. */
const DAMAGE_TTL_MS = 30_000;

/** Measured on default models fitted to between 30 and 2,000 runs. */
const DECODED_PER_ENCODED_BYTE = 2.3;

/** Models take more of Redis's memory than anything else, so they are compressed. */
export function storedFormOf(model: TaskModel): Uint8Array {
  return gzipSync(encodeModel(model));
}

/** Rejects only when Redis does not answer. */
export async function loadModel(store: Store, { key, version }: ModelVersion): Promise<LoadedModel> {
  const stored = await store.redis.hgetBuffer(store.shardOfTask(key).keys.models(key), `model:${version}`);
  if (!stored) return { bytes: 0, damage: "the model is missing" };
  try {
    const encoded = await promisify(gunzip)(stored, { chunkSize: 2 * stored.length + 1_024 });
    return { model: decodeModel(encoded), bytes: Math.ceil(DECODED_PER_ENCODED_BYTE * encoded.length) };
  } catch (damage) {
    return { bytes: 0, damage };
  }
}

export async function servingVersion(store: Store, key: TaskKey): Promise<number | undefined> {
  return Number(await store.redis.hget(store.shardOfTask(key).keys.models(key), "serving")) || undefined;
}

/** Decoded models, least recently used first out, bounded by the memory that they take. */
export class ModelCache {
  readonly #cache: LRUCache<string, LoadedModel, ModelVersion>;

  constructor(store: Store, maxBytes: number, onDamage: (model: ModelVersion, damage: unknown) => Promise<void>) {
    this.#cache = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ bytes }) => bytes + 1,
      ignoreFetchAbort: true,
      fetchMethod: async (_name, _stale, { context, options }) => {
        const loaded = await loadModel(store, context);
        if (loaded.model) return loaded;
        options.ttl = DAMAGE_TTL_MS;
        await onDamage(context, loaded.damage);
        return loaded;
      },
    });
  }

  get bytes(): number {
    return this.#cache.calculatedSize;
  }

  get(model: ModelVersion): LoadedModel | undefined {
    return this.#cache.get(nameOf(model));
  }

  load(model: ModelVersion): Promise<LoadedModel | undefined> {
    return this.#cache.fetch(nameOf(model), { context: model });
  }

  drop(model: ModelVersion): void {
    this.#cache.delete(nameOf(model));
  }
}

/** A name that was just joined must be copied and hashed for every look-up, so each is joined once. */
const names = new WeakMap<ModelVersion, string>();

function nameOf(model: ModelVersion): string {
  if (!names.has(model)) names.set(model, model.version + model.key);
  return names.get(model)!;
}
