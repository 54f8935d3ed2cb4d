import type { TaskKey } from "@runcast/contract";
import { type ModelLookup, type ModelSummary, Shared, type TaskModel } from "@runcast/model";
import { ModelCache, type ModelVersion } from "./model-cache.ts";
import type { Shard, Store } from "./store.ts";

/** Which model serves each task type, over all shards, with as many of them in memory as fit. */
export class ServedModels {
  readonly cache: ModelCache;
  readonly shared = new Shared();
  readonly #maxBytes: number;
  readonly #serving = new Map<TaskKey, ModelVersion & { shard: Shard }>();

  constructor(store: Store, maxBytes: number, onDamage: (model: ModelVersion, damage: unknown) => Promise<void>) {
    this.cache = new ModelCache(store, maxBytes, onDamage);
    this.#maxBytes = maxBytes;
  }

  /** Finds a serving model among those in memory. */
  readonly cached: ModelLookup = (key) => {
    const serving = this.#serving.get(key);
    return serving && this.cache.get(serving)?.model;
  };

  /** Without a summary, the task type has no model any more. */
  serve(shard: Shard, key: TaskKey, summary: ModelSummary | undefined): void {
    const replaced = this.#serving.get(key);
    if (replaced && replaced.version !== summary?.version) this.cache.drop(replaced);
    if (summary) this.#serving.set(key, { key, version: summary.version, shard });
    else this.#serving.delete(key);
    if (summary) this.shared.publish(key, summary);
    else this.shared.forget(key);
  }

  /** Replaces all that is known of a shard. Its models leave memory: after a loss, a version may be another model. */
  serveOnly(shard: Shard, summaries: Iterable<[TaskKey, ModelSummary | undefined]>): void {
    for (const model of this.#serving.values()) if (model.shard === shard) this.serve(shard, model.key, undefined);
    for (const [key, summary] of summaries) this.serve(shard, key, summary);
  }

  /** Whether `cached` knows all there is to know of this task type's model. */
  isLoaded(key: TaskKey | undefined): boolean {
    const serving = key && this.#serving.get(key);
    return !serving || this.cache.get(serving) !== undefined;
  }

  /** A lookup that holds these task types' models, whatever the cache evicts. Rejects while Redis is away. */
  async load(keys: (TaskKey | undefined)[]): Promise<ModelLookup> {
    const held = new Map<TaskKey, TaskModel | undefined>();
    const needed = new Set(keys.flatMap((key) => (key && this.#serving.get(key)) ?? []));
    await Promise.all([...needed].map(async (model) => held.set(model.key, (await this.cache.load(model))?.model)));
    return (key) => this.cached(key) ?? held.get(key);
  }

  /** Loads serving models until the cache is nearly full. */
  async warm(): Promise<void> {
    for (const model of this.#serving.values()) {
      if (this.cache.bytes > 0.9 * this.#maxBytes) return;
      await this.cache.load(model);
    }
  }
}
