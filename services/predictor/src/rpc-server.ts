import { type Service, waitUntil } from "@runcast/service-kit";
import {
  type Connection,
  inOneWrite,
  MAX_RPC_BACKLOG,
  openBlocking,
  type ReplyKey,
  rpcBacklog,
  sendReplies,
  takeCalls,
} from "@runcast/store";
import { type Call, ERROR_CODES, parseCall, type RpcError, rpcErrorOf } from "./json-rpc.ts";
import { METHODS } from "./methods.ts";
import type { PredictorMetrics } from "./metrics.ts";
import type { View } from "./view.ts";

/** Few enough that a busy caller reads one lot of replies while the next is worked out. */
const CALLS_PER_TAKE = 16;
const REFUSALS_PER_TAKE = 1_000;
/** Beyond this, calls wait in Redis, where another predictor can take them. */
const MAX_IN_FLIGHT = 256;
const BACKLOG_CHECK_MS = 20;
const DRAIN_MS = 5_000;

const OVERLOADED: RpcError = {
  code: ERROR_CODES.unavailable,
  message: `more than ${MAX_RPC_BACKLOG} calls are waiting; try again later`,
};

/** Answers the calls in the RPC list. Several predictors share the list, and each call goes to one of them. */
export class RpcServer {
  readonly #service: Service;
  readonly #view: View;
  readonly #metrics: PredictorMetrics;
  #replies: [ReplyKey, string][] = [];
  /** Taken, and their replies not yet written. */
  #inFlight = 0;
  #backlogCheckedAtMs = -Infinity;

  private constructor(service: Service, view: View, metrics: PredictorMetrics) {
    this.#service = service;
    this.#view = view;
    this.#metrics = metrics;
  }

  static start(service: Service, view: View, metrics: PredictorMetrics): void {
    const server = new RpcServer(service, view, metrics);
    service.onStop(() => waitUntil(DRAIN_MS, () => server.#inFlight === 0));
    // Two take in turn, so that one's calls are on their way while the other's are answered.
    for (const blocking of [openBlocking(service, view.store), openBlocking(service, view.store)]) {
      service.repeat("taking RPC calls", () => server.#take(blocking));
    }
  }

  async #take(blocking: Connection): Promise<void> {
    const hasRoom = () => this.#inFlight < MAX_IN_FLIGHT;
    if (!hasRoom() && !(await waitUntil(DRAIN_MS, hasRoom))) return;
    const texts = await inOneWrite(blocking, () => {
      void this.#flush(blocking);
      return takeCalls(blocking, CALLS_PER_TAKE);
    });
    for (const text of texts) this.#accept(text);
    // By the next tick every call that needed no I/O has its reply, which then goes out with the next take.
    await new Promise((resolve) => process.nextTick(resolve));
    const isCheckDue =
      texts.length === CALLS_PER_TAKE && performance.now() > this.#backlogCheckedAtMs + BACKLOG_CHECK_MS;
    if (isCheckDue) await this.#refuseExcess(blocking);
  }

  /** The oldest calls are refused, since their callers are the likeliest to have given up. */
  async #refuseExcess(blocking: Connection): Promise<void> {
    this.#backlogCheckedAtMs = Infinity;
    try {
      const waiting = await rpcBacklog(this.#view.store);
      for (let excess = waiting - MAX_RPC_BACKLOG; excess > 0; excess -= REFUSALS_PER_TAKE) {
        for (const text of await takeCalls(blocking, Math.min(excess, REFUSALS_PER_TAKE))) {
          this.#accept(text, OVERLOADED);
        }
      }
    } finally {
      this.#backlogCheckedAtMs = performance.now();
    }
  }

  #accept(text: string, refusal?: RpcError): void {
    const call = parseCall(text);
    if (!call) return this.#metrics.dropped("unanswerable");
    if (isExpired(call)) return this.#metrics.dropped("expired");
    if (refusal) this.#metrics.dropped("overloaded");
    this.#inFlight += 1;
    void this.#answer(call, refusal ?? call.refusal).then((answer) => {
      if (!isExpired(call))
        return this.#reply(call.replyTo, JSON.stringify({ jsonrpc: "2.0", id: call.id, ...answer }));
      this.#inFlight -= 1;
      this.#metrics.dropped("expired");
    });
  }

  async #answer(call: Call, refusal?: RpcError): Promise<{ result: unknown } | { error: RpcError }> {
    const { method: name, params } = call;
    if (refusal) return { error: refusal };
    const method = METHODS.get(name);
    if (!method) {
      const message = `method: expected one of ${[...METHODS.keys()].join(", ")}`;
      return { error: { code: ERROR_CODES.unknownMethod, message, data: { field: "method" } } };
    }
    try {
      return {
        result: await this.#metrics.timed("rpc", name, () => method(params, this.#view, () => isExpired(call))),
      };
    } catch (cause) {
      const error = rpcErrorOf(cause);
      if (error.code === ERROR_CODES.internal) this.#service.log.error({ err: cause, method: name }, "a call failed");
      return { error };
    }
  }

  /** All replies that are ready together go out in one write, unless a take has carried them by then. */
  #reply(replyTo: ReplyKey, text: string): void {
    if (this.#replies.push([replyTo, text]) === 1) setImmediate(() => void this.#flush());
  }

  async #flush(via?: Connection): Promise<void> {
    const replies = this.#replies;
    if (replies.length === 0) return;
    this.#replies = [];
    try {
      await sendReplies(this.#view.store, replies, via);
      this.#service.recovered("sending RPC replies");
    } catch (error) {
      this.#service.failed("sending RPC replies", error);
    }
    this.#inFlight -= replies.length;
  }
}

/** A late reply would be taken for the answer to the caller's next call. */
function isExpired({ deadlineMs }: Call): boolean {
  return deadlineMs !== undefined && deadlineMs < Date.now();
}
