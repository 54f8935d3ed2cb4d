import type { PredictionRequest, TaskType } from "@runcast/contract";
import type { Forecast, ModelLookup } from "@runcast/model";
import { type Service, waitUntil, within } from "@runcast/service-kit";
import { nameOf, openBlocking, persistently, QueueReplica, Replicas, type Store } from "@runcast/store";
import type { Queues } from "@runcast/waits";
import { CurrentRails } from "./decisions/current-rails.ts";

const LOAD_TIMEOUT_MS = 1_500;
const REFRESH_TIMEOUT_MS = 2_000;
const QUEUES_TIMEOUT_MS = 500;
const QUEUES_MS = 1_000;
const WARM_MS = 5_000;

/** What the predictor knows, of every shard. It keeps answering from memory while Redis is away. */
export class View {
  readonly store: Store;
  readonly knowledge: Replicas;
  readonly rails: CurrentRails;
  readonly #queues: QueueReplica;

  private constructor(service: Service, store: Store) {
    this.store = store;
    this.#queues = new QueueReplica(store);
    this.knowledge = new Replicas(service, store, { preloads: true });
    this.rails = new CurrentRails(store);
  }

  /** Resolves once the stored models are served. */
  static async open(service: Service, store: Store): Promise<View> {
    const view = new View(service, store);
    const { knowledge } = view;
    for (const group of store.groups) await persistently(service, () => knowledge.hold(group));
    await persistently(service, () => knowledge.models.warm());
    await persistently(service, () => view.rails.read());
    await persistently(service, () => view.#queues.catchUp());
    for (const group of store.groups) {
      const blocking = openBlocking(service, store);
      service.repeat(`following the journal of ${nameOf(group)}`, () => knowledge.follow(group, blocking));
    }
    service.repeat("loading models", () => knowledge.models.warm(), WARM_MS);
    service.repeat("reading the guard rails", () => view.rails.read(), WARM_MS);
    service.repeat("reading the queues", () => view.#queues.catchUp(), QUEUES_MS);
    return view;
  }

  /** Read it anew after every `await`. */
  get queues(): Queues {
    return this.#queues.queues;
  }

  /** Never fails: while Redis is away, the queues stay as they were last read. */
  refreshQueues(): Promise<void> {
    return within(QUEUES_TIMEOUT_MS, this.#queues.catchUp()).catch(() => {});
  }

  get modelCacheBytes(): number {
    return this.knowledge.models.cache.bytes;
  }

  /** Never fails: a task type whose model cannot be had in time is answered from its history. */
  async modelsFor(types: TaskType[]): Promise<ModelLookup> {
    const { knowledge } = this;
    if (types.every((type) => knowledge.hasModelsFor(type))) return knowledge.models.cached;
    return within(LOAD_TIMEOUT_MS, knowledge.loadModelsFor(types)).catch(() => knowledge.models.cached);
  }

  async forecasts(requests: PredictionRequest[]): Promise<Forecast[]> {
    const models = await this.modelsFor(requests);
    const { knowledge } = this;
    return requests.map((request) => knowledge.of(request.workflow).forecast(request, models, knowledge.models.shared));
  }

  /** Waits, briefly, until everything folded so far is known here, and says whether it is. */
  async refresh(): Promise<boolean> {
    const isKnown = await within(REFRESH_TIMEOUT_MS, this.knowledge.mark()).catch(() => undefined);
    return isKnown !== undefined && waitUntil(REFRESH_TIMEOUT_MS, isKnown);
  }
}
