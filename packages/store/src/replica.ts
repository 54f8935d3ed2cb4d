import { type TaskKey, type TaskType, taskKey } from "@runcast/contract";
import {
  type JournalEntry,
  Knowledge,
  type ModelLookup,
  type ModelSettings,
  NewerModelError,
  type TaskModel,
} from "@runcast/model";
import { countSchema, type Log, readConfig, type Service } from "@runcast/service-kit";
import type { Redis } from "ioredis";
import { z } from "zod";
import { readCheckpoint } from "./checkpoint.ts";
import { JOURNAL_START, type JournalPosition, journalHead, readJournal, sequenceOf } from "./journal.ts";
import { ModelCache, type ModelVersion, servingVersion } from "./model-cache.ts";
import { readModelSettings } from "./model-settings.ts";
import { requestTraining } from "./training.ts";

export const replicaSchema = z.object({ modelCacheBytes: countSchema.default(256 * 1024 * 1024) });

/** One process's copy of what the fold knows, with the models that go with it. */
export class Replica {
  knowledge: Knowledge;
  /** The last commit applied. Absent while the knowledge matches no commit and must be restored. */
  position: JournalPosition | undefined;
  readonly models: ModelCache;
  readonly #redis: Redis;
  readonly #log: Log;
  readonly #settings: ModelSettings;
  readonly #cacheBytes: number;
  readonly #serving = new Map<TaskKey, ModelVersion>();

  constructor(service: Service, redis: Redis) {
    this.#redis = redis;
    this.#log = service.log;
    this.#settings = readModelSettings(service.env);
    this.#cacheBytes = readConfig(replicaSchema, service.env).modelCacheBytes;
    this.knowledge = new Knowledge(this.#settings);
    this.models = new ModelCache(redis, this.#cacheBytes, (model, damage) => this.#repair(model, damage));
  }

  /** Finds a serving model among those in memory. */
  readonly cachedModel: ModelLookup = (key) => {
    const serving = this.#serving.get(key);
    return serving && this.models.get(serving)?.model;
  };

  /** Whether `cachedModel` has all that this task type needs. */
  hasModelsFor(type: TaskType): boolean {
    const model = this.#needed(type);
    return !model || this.models.get(model) !== undefined;
  }

  /** A lookup that holds what these task types need, whatever the cache evicts. Rejects while Redis is away. */
  async loadModelsFor(types: TaskType[]): Promise<ModelLookup> {
    const held = new Map<TaskKey, TaskModel | undefined>();
    const needed = new Set(types.flatMap((type) => this.#needed(type) ?? []));
    await Promise.all([...needed].map(async (model) => held.set(model.key, (await this.models.load(model))?.model)));
    return (key) => this.cachedModel(key) ?? held.get(key);
  }

  /** Loads serving models until the cache is nearly full. */
  async warmCache(): Promise<void> {
    for (const model of this.#serving.values()) {
      if (this.models.bytes > 0.9 * this.#cacheBytes) return;
      await this.models.load(model);
    }
  }

  apply(entry: JournalEntry): void {
    this.knowledge.apply(entry);
    if (entry.kind !== "published" && entry.kind !== "forgotten") return;
    const { key } = entry;
    const replaced = this.#serving.get(key);
    const version = this.knowledge.task(key)?.model?.version;
    if (replaced && replaced.version !== version) this.models.drop(replaced);
    if (version === undefined) this.#serving.delete(key);
    else this.#serving.set(key, { key, version });
  }

  /**
   * Applies the next commits, waiting briefly for them on `blocking`, a connection of its own.
   * With `preload`, a new model is in memory before it takes over.
   */
  async follow(blocking: Redis, { preload = false } = {}): Promise<void> {
    if (this.position === undefined) return this.#restore();
    const commits = await readJournal(blocking, this.position);
    if (commits.length === 0 && (await journalHead(this.#redis)) !== this.position) {
      // Either a commit has only just arrived, or Redis has lost some that were applied here.
      commits.push(...(await readJournal(blocking, this.position)));
      if (commits.length === 0) this.position = undefined;
    }
    for (const { after, position, entries } of commits) {
      if (after !== this.position) return this.#restore();
      for (const entry of preload ? entries : []) {
        if (entry.kind === "published") await this.models.load({ key: entry.key, version: entry.model.version });
      }
      this.position = undefined;
      for (const entry of entries) this.apply(entry);
      this.position = position;
    }
  }

  /** Follows the journal to its end. */
  async catchUp(blocking: Redis): Promise<void> {
    while (!this.hasReached(await journalHead(this.#redis))) await this.follow(blocking);
  }

  hasReached(position: JournalPosition): boolean {
    return this.position !== undefined && sequenceOf(this.position) >= sequenceOf(position);
  }

  async #restore(): Promise<void> {
    const checkpoint = await readCheckpoint(this.#redis);
    this.knowledge = checkpoint ? Knowledge.restore(this.#settings, checkpoint.chunks) : new Knowledge(this.#settings);
    this.position = checkpoint?.position ?? JOURNAL_START;
    // After a loss, a version number may come back with another model.
    this.models.clear();
    this.#serving.clear();
    for (const task of this.knowledge.tasks()) {
      const key = taskKey(task);
      if (task.model) this.#serving.set(key, { key, version: task.model.version });
    }
    this.#log.debug({ position: this.position }, "restored the checkpoint");
  }

  #needed(type: TaskType): ModelVersion | undefined {
    const key = this.knowledge.modelNeeded(type);
    return key && this.#serving.get(key);
  }

  async #repair({ key, version }: ModelVersion, damage: unknown): Promise<void> {
    // A replica that is behind can ask for a version that has since been replaced and removed.
    if ((await servingVersion(this.#redis, key)) !== version) return;
    this.#log.error({ err: damage, task: key, version }, "a stored model cannot be read; answering from history");
    if (damage instanceof NewerModelError) return;
    await requestTraining(this.#redis, this.knowledge.manualTraining(key, Date.now())).catch((error: unknown) =>
      this.#log.warn({ err: error, task: key }, "could not ask for the damaged model to be trained again"),
    );
  }
}
