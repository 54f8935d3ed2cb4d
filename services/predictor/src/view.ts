import type { PredictionRequest, TaskType } from "@runcast/contract";
import type { Forecast, Knowledge, ModelLookup } from "@runcast/model";
import { type Service, waitUntil, within } from "@runcast/service-kit";
import { connectBlocking, journalHead, type Redis, Replica } from "@runcast/store";

const LOAD_TIMEOUT_MS = 1_500;
const REFRESH_TIMEOUT_MS = 2_000;
const WARM_MS = 5_000;

/** What the predictor knows. It keeps answering from memory while Redis is away. */
export class View {
  readonly redis: Redis;
  readonly #replica: Replica;

  private constructor(service: Service, redis: Redis) {
    this.redis = redis;
    this.#replica = new Replica(service, redis);
  }

  /** Resolves once the stored models are served. */
  static async open(service: Service, redis: Redis): Promise<View> {
    const view = new View(service, redis);
    const replica = view.#replica;
    const blocking = await connectBlocking(service, redis);
    await replica.catchUp(blocking);
    await replica.warmCache();
    service.repeat("following the journal", () => replica.follow(blocking, { preload: true }));
    service.repeat("loading models", () => replica.warmCache(), WARM_MS);
    return view;
  }

  /** Read it anew after every `await`: it is replaced when Redis has lost data. */
  get knowledge(): Knowledge {
    return this.#replica.knowledge;
  }

  get modelCacheBytes(): number {
    return this.#replica.models.bytes;
  }

  /** Never fails: a task type whose model cannot be had in time is answered from its history. */
  async modelsFor(types: TaskType[]): Promise<ModelLookup> {
    const replica = this.#replica;
    if (types.every((type) => replica.hasModelsFor(type))) return replica.cachedModel;
    return within(LOAD_TIMEOUT_MS, replica.loadModelsFor(types)).catch(() => replica.cachedModel);
  }

  async forecasts(requests: PredictionRequest[]): Promise<Forecast[]> {
    const models = await this.modelsFor(requests);
    return requests.map((request) => this.knowledge.forecast(request, models));
  }

  /** Waits, briefly, until everything folded so far is known here, and says whether it is. */
  async refresh(): Promise<boolean> {
    const head = await within(REFRESH_TIMEOUT_MS, journalHead(this.redis)).catch(() => undefined);
    return head !== undefined && waitUntil(REFRESH_TIMEOUT_MS, () => this.#replica.hasReached(head));
  }
}
