import {
  type BatchQuestion,
  type Declaration,
  needsFullToken,
  OPERATIONS,
  type Operations,
  type Prediction,
  type PredictionRequestInput,
  QUESTIONS,
  type Quantiles,
  type Questions,
  type Receipt,
  type Scope,
  type TaskEventInput,
} from "@runcast/contract";
import { RuncastError } from "./error.ts";
import { HttpTransport } from "./http-transport.ts";
import { RpcTransport } from "./rpc-transport.ts";

const DEFAULT_TIMEOUT_MS = 2_000;
/** Storing a batch waits for the disk or the broker, and nobody's scheduling waits for it. */
const PUBLISH_TIMEOUT_MS = 30_000;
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
  /** Any of the three tokens. */
  token?: string;
  /** For a caller that both asks and reports without the full token. Each is used for its own calls. */
  askToken?: string;
  reportToken?: string;
  /** `redis://` or `rediss://`, for predictions over Redis RPC. */
  redis?: string;
}

export interface FallbackOptions<Fallback> extends CallOptions {
  fallback: Fallback;
  /** The median unless named. */
  quantile?: keyof Quantiles;
}

/** A method for each call of one of the contract's tables. Params may be left out where none is required. */
export type Calls<Table extends Record<keyof Table, { params: unknown; result: unknown }>> = {
  [Name in keyof Table]: object extends Table[Name]["params"]
    ? (params?: Table[Name]["params"], options?: CallOptions) => Promise<Table[Name]["result"]>
    : (params: Table[Name]["params"], options?: CallOptions) => Promise<Table[Name]["result"]>;
};

/* oxlint-disable typescript/no-unsafe-declaration-merging -- The class's static block defines these methods. */
export interface RuncastClient extends Calls<Questions> {}

/** Connects on first use, reconnects by itself, and may be shared by any number of concurrent calls. */
export class RuncastClient {
  /** An operator's changes, such as `admin.forget`. They go over HTTP, and need the token that allows everything. */
  readonly admin = Object.fromEntries(
    Object.entries(OPERATIONS).map(([name, declaration]) => [
      name,
      async (params: unknown = {}, options?: CallOptions) =>
        this.#requireHttp().call(name, params, timeoutOf(options, this.#defaultMs(declaration))),
    ]),
  ) as Calls<Operations>;
  /** By what the call needs of its token. */
  readonly #http: Record<Scope | "everything", HttpTransport> | undefined;
  readonly #rpc: RpcTransport | undefined;
  readonly #timeoutMs: number;

  static {
    for (const name of Object.keys(QUESTIONS)) {
      Reflect.set(RuncastClient.prototype, name, function (this: RuncastClient, params = {}, options?: CallOptions) {
        return this.#call(name as keyof Questions, params, options);
      });
    }
  }

  constructor({ http, token, askToken, reportToken, redis, timeoutMs = DEFAULT_TIMEOUT_MS }: ClientOptions) {
    if (!http && !redis) throw new TypeError("give an `http` or a `redis` address");
    // With no token for a call, another is sent, so that the refusal says which one it needs.
    const anyToken = token || askToken || reportToken;
    this.#http = http
      ? {
          everything: new HttpTransport(http, anyToken),
          ask: new HttpTransport(http, askToken || anyToken),
          report: new HttpTransport(http, reportToken || anyToken),
        }
      : undefined;
    this.#rpc = redis ? new RpcTransport(redis) : undefined;
    this.#timeoutMs = timeoutMs;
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

  call<Name extends keyof Questions>(method: Name, params: Questions[Name]["params"], options?: CallOptions) {
    return this.#call(method, params, options) as Promise<Questions[Name]["result"]>;
  }

  callMany<Name extends BatchQuestion>(
    method: Name,
    params: readonly Questions[Name]["params"][],
    options?: CallOptions,
  ) {
    return this.#call(method, params, options) as Promise<Questions[Name]["result"][]>;
  }

  /** Resolves once the events are stored. After a failure, send them again: a repeat changes nothing. */
  async publish(events: TaskEventInput | readonly TaskEventInput[], options?: CallOptions): Promise<Receipt> {
    const timeoutMs = timeoutOf(options, PUBLISH_TIMEOUT_MS);
    return (await this.#requireHttp("report").call("events", events, timeoutMs)) as Receipt;
  }

  /** Reads one of the HTTP API's JSON documents, such as `/v1/tasks`. */
  async get<Result>(path: `/${string}`, options?: CallOptions): Promise<Result> {
    return (await this.#requireHttp().request(path, undefined, timeoutOf(options, this.#timeoutMs))) as Result;
  }

  /** Calls any of the HTTP API's routes by its path. `scope` picks the token, where the client has several. */
  async post<Result>(path: `/${string}`, body: object, options?: CallOptions & { scope?: Scope }): Promise<Result> {
    const timeoutMs = timeoutOf(options, this.#timeoutMs);
    return (await this.#requireHttp(options?.scope).request(path, JSON.stringify(body), timeoutMs)) as Result;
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

  #call(method: keyof Questions, params: unknown, options?: CallOptions): Promise<unknown> {
    const timeoutMs = timeoutOf(options, this.#defaultMs(QUESTIONS[method]));
    const isForOperators = method === "savings" && needsFullToken(params ?? {});
    const transport = isForOperators ? this.#requireHttp() : (this.#rpc ?? this.#requireHttp("ask"));
    return transport.call(method, params, timeoutMs);
  }

  /** A newer predictor may have a method that is not declared here. */
  #defaultMs(declaration: Declaration | undefined): number {
    return declaration?.timeoutSeconds ? declaration.timeoutSeconds * 1000 : this.#timeoutMs;
  }

  #requireHttp(scope: Scope | "everything" = "everything"): HttpTransport {
    if (!this.#http) throw new TypeError("this call needs the client's `http` address");
    return this.#http[scope];
  }
}

/** A caller may pass what is left of its own deadline, which can be less than nothing. */
function timeoutOf(options: CallOptions | undefined, defaultMs: number): number {
  return Math.min(Math.max(options?.timeoutMs ?? defaultMs, 0), MAX_TIMEOUT_MS);
}
