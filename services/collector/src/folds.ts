import { type Log, pause, type Service, within } from "@runcast/service-kit";
import {
  type Connection,
  LEASE_RENEWAL_MS,
  nameOf,
  openBlocking,
  persistently,
  Replicas,
  readInboxes,
  releaseLease,
  renewLease,
  type Shard,
  type Store,
} from "@runcast/store";
import { Fold } from "./fold.ts";

const IDLE_MS = 100;
/** A shard whose node is away must not hold up the others. They go on with what they last heard from it. */
const MAX_NEWS_WAIT_MS = 100;

/** This collector's share of the folds. Collectors divide the shards evenly, and take over those of one that is gone. */
export class Folds {
  /** Of this collector's shards only. */
  readonly knowledge: Replicas;
  readonly #store: Store;
  readonly #log: Log;
  readonly #fold: Fold;
  readonly #awaitedNews = new Map<Shard, Promise<unknown>>();
  #own = new Set<Shard>();

  private constructor(service: Service, store: Store) {
    this.knowledge = new Replicas(service, store);
    this.#store = store;
    this.#log = service.log;
    this.#fold = new Fold(service, store, this.knowledge);
  }

  /** Resolves once it has caught up with the shards that were free. */
  static async start(service: Service, store: Store, collector: string): Promise<Folds> {
    const folds = new Folds(service, store);
    await persistently(service, () => folds.#renewLease(collector));
    service.onStop(() => releaseLease(store, collector));
    service.repeat("sharing the folds", () => folds.#renewLease(collector), LEASE_RENEWAL_MS);
    for (const group of store.groups) {
      await persistently(service, () => folds.#hold(group));
      let blocking: Connection | undefined;
      const connect = () => (blocking ??= openBlocking(service, store));
      service.repeat(`folding the events of ${nameOf(group)}`, () => folds.#step(group, connect));
    }
    return folds;
  }

  /** True for one collector, so that what belongs to no shard is reported once. */
  get reportsStatus(): boolean {
    return this.#own.has(this.#store.home);
  }

  async #renewLease(collector: string): Promise<void> {
    const shards = await renewLease(this.#store, collector);
    if (shards.length !== this.#own.size || shards.some((shard) => !this.#own.has(shard))) {
      this.#log.info({ shards: shards.map(({ index }) => index) }, "folding these shards");
    }
    this.#own = new Set(shards);
  }

  #hold(group: Shard[]) {
    for (const shard of group) if (!this.#own.has(shard)) this.knowledge.release(shard);
    return this.knowledge.hold(group.filter((shard) => this.#own.has(shard)));
  }

  async #step(group: Shard[], connect: () => Connection): Promise<void> {
    const replicas = await this.#hold(group);
    if (replicas.length === 0) return pause(IDLE_MS);
    const shards = replicas.map(({ shard }) => shard);
    const inboxes = await readInboxes(connect(), shards);
    if (inboxes.some((batches) => batches.length > 0)) await this.#hearFromOthers();
    for (const [at, replica] of replicas.entries()) {
      if (inboxes[at]!.length > 0 && this.#own.has(replica.shard)) await this.#fold.take(replica, inboxes[at]!);
    }
  }

  /** Events are scored with every model that was published before they came, whichever collector folded it. */
  async #hearFromOthers(): Promise<void> {
    const awaited = this.#awaitedNews;
    const others = this.#store.shards.filter((shard) => !this.#own.has(shard));
    for (const shard of others.filter((each) => !awaited.has(each))) {
      const news = this.knowledge.hearFrom(shard).catch((error: unknown) => this.#log.debug({ err: error }, "no news"));
      awaited.set(
        shard,
        news.finally(() => awaited.delete(shard)),
      );
    }
    if (awaited.size > 0) await within(MAX_NEWS_WAIT_MS, Promise.all(awaited.values())).catch(() => {});
  }
}
