import type { Prediction, PredictionRequestInput, Quantiles, Receipt, TaskEventInput } from "@runcast/contract";
import { RuncastError } from "./error.ts";
import { HttpTransport } from "./http-transport.ts";
import type { Methods } from "./methods.ts";
import { RpcTransport } from "./rpc-transport.ts";

const DEFAULT_TIMEOUT_MS = 2_000;
/** Storing a batch waits for the disk or the broker, and nobody's scheduling waits for it. */
const PUBLISH_TIMEOUT_MS = 30_000;
/** A large workflow takes seconds, and gives way to every other caller. */
const FORECAST_TIMEOUT_MS = 60_000;
/** A timer set for longer fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** Covers reading the whole answer, at whatever pace the caller takes it. */
const DOWNLOAD_TIMEOUT_MS = 86_400_000;

export interface CallOptions {
  /** The whole call's deadline, connecting included. */
  timeoutMs?: number;
}

/** The contents of `endpoints.json` fit as they are. */
export interface ClientOptions extends CallOptions {
  /** `http://HOST:PORT`. Events need it; predictions use it where `redis` is not given. */
  http?: string;
  token?: string;
  /** `redis://` or `rediss://`, for predictions over Redis RPC. */
  redis?: string;
}

export interface FallbackOptions<Fallback> extends CallOptions {
  fallback: Fallback;
  /** The median unless named. */
  quantile?: keyof Quantiles;
}

/** Connects on first use, reconnects by itself, and may be shared by any number of concurrent calls. */
export class RuncastClient {
  readonly #http: HttpTransport | undefined;
  readonly #rpc: RpcTransport | undefined;
  readonly #timeoutMs: number;

  constructor({ http, token, redis, timeoutMs = DEFAULT_TIMEOUT_MS }: ClientOptions) {
    if (!http && !redis) throw new TypeError("give an `http` or a `redis` address");
    this.#http = http ? new HttpTransport(http, token) : undefined;
    this.#rpc = redis ? new RpcTransport(redis) : undefined;
    this.#timeoutMs = timeoutMs;
  }

  predict(request: PredictionRequestInput, options?: CallOptions): Promise<Prediction> {
    return this.call("predict", request, options);
  }

  /** One round trip for all; the answers are in the requests' order. */
  predictMany(requests: readonly PredictionRequestInput[], options?: CallOptions): Promise<Prediction[]> {
    return this.callMany("predict", requests, options);
  }

  /**
   * The predicted duration, or the fallback where Runcast is late, away or knows nothing of the task.
   * A refused request still throws: falling back would hide the mistake for ever.
   */
  async predictSeconds<Fallback>(
    request: PredictionRequestInput,
    options: FallbackOptions<Fallback>,
  ): Promise<number | Fallback> {
    try {
      const { quantiles, seconds } = await this.predict(request, options);
      return (options.quantile ? quantiles?.[options.quantile] : seconds) ?? options.fallback;
    } catch (error) {
      if (error instanceof RuncastError && error.kind !== "refused") return options.fallback;
      throw error;
    }
  }

  /** The wall time and memory to request. */
  limits(request: Methods["limits"]["params"], options?: CallOptions) {
    return this.call("limits", request, options);
  }

  /** Time, cost and chances on each candidate machine, and the best. */
  machines(request: Methods["machines"]["params"], options?: CallOptions) {
    return this.call("machines", request, options);
  }

  /** When a workflow will finish, and at what cost. */
  forecast(request: Methods["forecast"]["params"], options?: CallOptions) {
    return this.call("forecast", request, { timeoutMs: options?.timeoutMs ?? FORECAST_TIMEOUT_MS });
  }

  /** The tasks that are running past their 95% quantile. */
  overruns(request: Methods["overruns"]["params"] = {}, options?: CallOptions) {
    return this.call("overruns", request, options);
  }

  call<Name extends keyof Methods>(method: Name, params: Methods[Name]["params"], options?: CallOptions) {
    return this.#call(method, params, options) as Promise<Methods[Name]["result"]>;
  }

  callMany<Name extends "predict" | "limits">(
    method: Name,
    params: readonly Methods[Name]["params"][],
    options?: CallOptions,
  ) {
    return this.#call(method, params, options) as Promise<Methods[Name]["result"][]>;
  }

  /** Resolves once the events are stored. After a failure, send them again: a repeat changes nothing. */
  async publish(events: TaskEventInput | readonly TaskEventInput[], options?: CallOptions): Promise<Receipt> {
    const timeoutMs = timeoutOf(options, PUBLISH_TIMEOUT_MS);
    return (await this.#requireHttp().call("events", events, timeoutMs)) as Receipt;
  }

  /** Reads one of the HTTP API's JSON documents, such as `/v1/tasks`. */
  async get<Result>(path: `/${string}`, options?: CallOptions): Promise<Result> {
    return (await this.#requireHttp().request(path, undefined, timeoutOf(options, this.#timeoutMs))) as Result;
  }

  /** Calls a route that is no RPC method, such as `/v1/retrain`. */
  async post<Result>(path: `/${string}`, body: object, options?: CallOptions): Promise<Result> {
    const timeoutMs = timeoutOf(options, this.#timeoutMs);
    return (await this.#requireHttp().request(path, JSON.stringify(body), timeoutMs)) as Result;
  }

  /** Reads a long answer, such as `/v1/export`, piece by piece. */
  async download(path: `/${string}`, options?: CallOptions): Promise<AsyncIterable<Uint8Array>> {
    const timeoutMs = timeoutOf(options, DOWNLOAD_TIMEOUT_MS);
    const stream = await this.#requireHttp().request(path, undefined, timeoutMs, ({ body }) => body);
    return stream as AsyncIterable<Uint8Array>;
  }

  /** Ends the Redis connections, which would otherwise keep the process alive. */
  close(): void {
    this.#rpc?.close();
  }

  #call(method: string, params: unknown, options?: CallOptions): Promise<unknown> {
    return (this.#rpc ?? this.#requireHttp()).call(method, params, timeoutOf(options, this.#timeoutMs));
  }

  #requireHttp(): HttpTransport {
    if (!this.#http) throw new TypeError("this call needs the client's `http` address");
    return this.#http;
  }
}

/** A caller may pass what is left of its own deadline, which can be less than nothing. */
function timeoutOf(options: CallOptions | undefined, defaultMs: number): number {
  return Math.min(Math.max(options?.timeoutMs ?? defaultMs, 0), MAX_TIMEOUT_MS);
}
