import { type PredictionRequest, type TaskKey, type TaskType, taskTypeOf } from "@runcast/contract";
import {
  type Knowledge,
  type ModelLookup,
  type ModelSettings,
  NewerModelError,
  type RunningTask,
  type TaskStatus,
  type WorkflowRuns,
} from "@runcast/model";
import type { Connection } from "@runcast/redis";
import { countSchema, type Log, readConfig, type Service } from "@runcast/service-kit";
import { z } from "zod";
import { journalHeads, readJournals } from "./journal.ts";
import { type ModelVersion, servingVersion } from "./model-cache.ts";
import { readModelSettings } from "./model-settings.ts";
import { Replica } from "./replica.ts";
import { ServedModels } from "./served-models.ts";
import type { Shard, Store } from "./store.ts";
import { readSummaryNews, type SummaryNews } from "./summaries.ts";
import { requestTraining } from "./training.ts";

export const replicaSchema = z.object({ modelCacheBytes: countSchema.default(256 * 1024 * 1024) });

/** A Redis that has lost commits says nothing of it, so the heads are compared this often. */
const CHECK_MS = 1_000;

/**
 * What one process knows. It holds a replica of some shards: a predictor of all, a collector of those that it folds.
 * Of the others it follows only the serving models.
 */
export class Replicas {
  readonly models: ServedModels;
  readonly #store: Store;
  readonly #log: Log;
  readonly #settings: ModelSettings;
  readonly #preloads: boolean;
  readonly #held = new Map<Shard, Replica>();
  readonly #checkedAtMs = new WeakMap<Replica, number>();
  readonly #heard = new Map<Shard, Pick<SummaryNews, "position">>();

  constructor(service: Service, store: Store, { preloads = false } = {}) {
    const { modelCacheBytes } = readConfig(replicaSchema, service.env);
    this.models = new ServedModels(store, modelCacheBytes, (model, damage) => this.#repair(model, damage));
    this.#store = store;
    this.#log = service.log;
    this.#settings = readModelSettings(service.env);
    this.#preloads = preloads;
  }

  /** The knowledge of a workflow's shard, which must be held. Read it anew after every `await`: a restore replaces it. */
  of(workflow: string): Knowledge {
    return this.#held.get(this.#store.shardOf(workflow))!.knowledge;
  }

  /** The knowledge of every shard that is held. */
  all(): Knowledge[] {
    return Array.from(this.#held.values(), ({ knowledge }) => knowledge);
  }

  task(key: TaskKey, nowMs?: number): TaskStatus | undefined {
    return this.of(taskTypeOf(key).workflow).task(key, nowMs);
  }

  tasks(nowMs?: number): TaskStatus[] {
    return byWorkflow(this.all().flatMap((knowledge) => knowledge.tasks(nowMs)));
  }

  running(nowMs: number): RunningTask[] {
    // `flatMap` would copy them one by one.
    return byWorkflow(([] as RunningTask[]).concat(...this.all().map((knowledge) => knowledge.running(nowMs))));
  }

  workflows(): string[] {
    return this.all().flatMap((knowledge) => knowledge.workflows());
  }

  runsOf(workflow: string): WorkflowRuns | undefined {
    return this.#held.get(this.#store.shardOf(workflow))?.knowledge.runsOf(workflow);
  }

  behaviourOf(workflow: string, run: string) {
    return this.of(workflow).behaviourOf(workflow, run);
  }

  familiarityOf(request: PredictionRequest) {
    return this.of(request.workflow).familiarityOf(request);
  }

  /** Whether `models.cached` has all that this task type needs. */
  hasModelsFor(type: TaskType): boolean {
    return this.models.isLoaded(this.#modelNeeded(type));
  }

  /** A lookup that holds what these task types need. Rejects while Redis is away. */
  loadModelsFor(types: TaskType[]): Promise<ModelLookup> {
    return this.models.load(types.map((type) => this.#modelNeeded(type)));
  }

  /** Holds these shards of one group. Those that are new, or that Redis may have lost commits of, are caught up. */
  async hold(shards: Shard[]): Promise<Replica[]> {
    const options = { settings: this.#settings, models: this.models, preloads: this.#preloads };
    for (const shard of shards) if (!this.#held.has(shard)) this.#held.set(shard, new Replica(shard, options));
    const replicas = shards.map((shard) => this.#held.get(shard)!);
    const nowMs = performance.now();
    const due = replicas.filter((each) => !each.position || nowMs > (this.#checkedAtMs.get(each) ?? 0) + CHECK_MS);
    const heads = await journalHeads(due.map(({ shard }) => shard));
    for (const [at, replica] of due.entries()) {
      if (replica.position !== heads[at]) await replica.catchUp();
      this.#checkedAtMs.set(replica, nowMs);
    }
    return replicas;
  }

  release(shard: Shard): void {
    if (this.#held.delete(shard)) this.#heard.delete(shard);
  }

  /** Applies the next commits of one group's shards, waiting briefly for them on a connection of its own. */
  async follow(group: Shard[], blocking: Connection): Promise<void> {
    const replicas = await this.hold(group);
    const cursors = replicas.map(({ shard, position }) => ({ shard, after: position! }));
    for (const [at, commits] of (await readJournals(cursors, blocking)).entries()) {
      await replicas[at]!.applyCommits(commits);
    }
  }

  /** Notes how far every journal has come. The function that it gives says whether all of that is known here. */
  async mark(): Promise<() => boolean> {
    const { groups, shards } = this.#store;
    const heads = (await Promise.all(groups.map(journalHeads))).flat();
    return () => shards.every((shard, at) => this.#held.get(shard)?.hasReached(heads[at]!));
  }

  /** Takes in what has become of the serving models of a shard that is not held. */
  async hearFrom(shard: Shard): Promise<void> {
    if (this.#held.has(shard)) return;
    const { position, isWhole, summaries } = await readSummaryNews(shard, this.#heard.get(shard));
    if (this.#held.has(shard)) return;
    if (isWhole) this.models.serveOnly(shard, summaries);
    else for (const [key, summary] of summaries) this.models.serve(shard, key, summary);
    this.#heard.set(shard, { position });
  }

  #modelNeeded(type: TaskType): TaskKey | undefined {
    return this.of(type.workflow).modelNeeded(type, this.models.shared);
  }

  async #repair({ key, version }: ModelVersion, damage: unknown): Promise<void> {
    // A replica that is behind can ask for a version that has since been replaced and removed.
    if ((await servingVersion(this.#store, key)) !== version) return;
    this.#log.error({ err: damage, task: key, version }, "a stored model cannot be read; answering from history");
    const owner = this.#held.get(this.#store.shardOfTask(key));
    if (!owner || damage instanceof NewerModelError) return;
    await requestTraining(this.#store, owner.knowledge.manualTraining(key, Date.now())).catch((error: unknown) =>
      this.#log.warn({ err: error, task: key }, "could not ask for the damaged model to be trained again"),
    );
  }
}

/** Each workflow keeps its own order, so a list is the same whatever the number of shards. */
function byWorkflow<Item extends { workflow: string }>(items: Item[]): Item[] {
  return items.sort((a, b) => Number(a.workflow > b.workflow) - Number(a.workflow < b.workflow));
}
