import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { RPC_QUEUE, RPC_REPLY_PREFIX } from "@runcast/contract";
import { Redis } from "ioredis";
import { deadlineError, RuncastError } from "./error.ts";

const BLOCK_SECONDS = 1;
const REPLIES_PER_POP = 256;
/** A blocked read returns every second, so a connection that is silent for longer has been lost. */
const SILENCE_MS = 5_000;
const MAX_RECONNECT_DELAY_MS = 500;
/** JSON-RPC's codes for a caller's mistake: not JSON, not a request, unknown method, invalid parameters. */
const CALLER_ERROR_CODES = new Set([-32700, -32600, -32601, -32602]);

interface Reply {
  id: number;
  result?: unknown;
  error?: { code: number; message: string };
}

interface PendingCall {
  resolve(result: unknown): void;
  reject(error: Error): void;
  timer: NodeJS.Timeout;
}

/** JSON-RPC over Redis lists. Any number of calls share two connections and one reply list. */
export class RpcTransport {
  readonly #sender: Redis;
  readonly #receiver: Redis;
  readonly #replyTo = RPC_REPLY_PREFIX + randomUUID();
  readonly #pending = new Map<number, PendingCall>();
  #outbox: string[] = [];
  #lastId = 0;
  #receiving = false;
  #connectionError: Error | undefined;

  constructor(url: string) {
    if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
      throw new TypeError("the Redis address must look like redis://:PASSWORD@HOST:PORT");
    }
    this.#sender = this.#connect(url);
    this.#receiver = this.#connect(url);
  }

  call(method: string, params: unknown, timeoutMs: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      const deadline = Math.ceil(Date.now() + timeoutMs);
      const message = JSON.stringify({ jsonrpc: "2.0", id, method, params, replyTo: this.#replyTo, deadline });
      const timer = setTimeout(() => this.#take(id)?.reject(deadlineError(timeoutMs)), timeoutMs);
      this.#pending.set(id, { resolve, reject, timer });
      // One LPUSH for all the calls of this turn of the event loop: the round trips cost more than the work.
      if (this.#outbox.push(message) === 1) process.nextTick(() => this.#send());
    });
  }

  close(): void {
    this.#failAll(new Error("the client was closed"));
    this.#sender.disconnect();
    this.#receiver.disconnect();
  }

  #connect(url: string): Redis {
    const redis = new Redis(url, {
      lazyConnect: true,
      // Calls fail at once while Redis is away, instead of piling up behind their deadlines.
      maxRetriesPerRequest: 0,
      retryStrategy: (attempt) => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS),
      // The address may now lead to a promoted replica.
      reconnectOnError: (error) => error.message.startsWith("READONLY"),
      socketTimeout: SILENCE_MS,
      enableReadyCheck: false,
    });
    redis.on("error", (error) => (this.#connectionError = error));
    redis.on("ready", () => (this.#connectionError = undefined));
    return redis;
  }

  #send(): void {
    const messages = this.#outbox;
    const lastId = this.#lastId;
    this.#outbox = [];
    this.#sender.call("LPUSH", [RPC_QUEUE, ...messages]).catch((error: Error) => {
      for (let id = lastId - messages.length + 1; id <= lastId; id++) this.#take(id)?.reject(this.#failure(error));
    });
    if (!this.#receiving) void this.#receive();
  }

  async #receive(): Promise<void> {
    this.#receiving = true;
    try {
      let popped: [string, string[]] | null;
      do {
        popped = await this.#receiver.blmpop(BLOCK_SECONDS, 1, this.#replyTo, "RIGHT", "COUNT", REPLIES_PER_POP);
        for (const text of popped?.[1] ?? []) this.#settle(JSON.parse(text) as Reply);
        // Callers get their answers, and send their next calls, before the read that waits for those.
        await setImmediate();
      } while (popped || this.#pending.size > 0);
    } catch (error) {
      this.#failAll(error as Error);
    }
    this.#receiving = false;
  }

  #settle({ id, result, error }: Reply): void {
    const call = this.#take(id);
    if (!error) call?.resolve(result);
    else call?.reject(new RuncastError(CALLER_ERROR_CODES.has(error.code) ? "refused" : "unavailable", error.message));
  }

  #take(id: number): PendingCall | undefined {
    const call = this.#pending.get(id);
    this.#pending.delete(id);
    clearTimeout(call?.timer);
    return call;
  }

  #failAll(error: Error): void {
    for (const id of this.#pending.keys()) this.#take(id)?.reject(this.#failure(error));
  }

  #failure(error: Error): RuncastError {
    const gaveUp = error.name === "MaxRetriesPerRequestError";
    const cause = gaveUp ? (this.#connectionError?.message ?? "the connection was lost") : error.message;
    return new RuncastError(/^(WRONGPASS|NOAUTH|NOPERM)/.test(cause) ? "refused" : "unavailable", `Redis: ${cause}`);
  }
}
