import { randomUUID } from "node:crypto";
import { RPC_QUEUE, RPC_REPLY_PREFIX } from "@runcast/contract";
import {
  ADDRESS_FORMS,
  type Connection,
  identify,
  inOneWrite,
  openConnection,
  parseAddress,
  popOldest,
  type RedisAddress,
} from "@runcast/redis";
import { deadlineError, RuncastError } from "./error.ts";

const BLOCK_SECONDS = 1;
const REPLIES_PER_POP = 256;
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
  readonly #address: RedisAddress;
  readonly #replyTo = RPC_REPLY_PREFIX + randomUUID();
  readonly #pending = new Map<number, PendingCall>();
  /** Absent until the first call has found out what kind of Redis this is. */
  #connections: { sender: Connection; receiver: Connection } | undefined;
  #connecting: Promise<void> | undefined;
  #isClosed = false;
  #outbox: string[] = [];
  #lastId = 0;
  #receiver: "idle" | "waiting" | "between reads" = "idle";
  #connectionError: Error | undefined;

  constructor(url: string) {
    const address = parseAddress(url);
    if (!address) throw new TypeError(`the Redis address must look like ${ADDRESS_FORMS}`);
    this.#address = address;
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
    this.#isClosed = true;
    this.#connections?.sender.disconnect();
    this.#connections?.receiver.disconnect();
  }

  async #connect(): Promise<void> {
    try {
      const address = await identify(this.#address);
      if (this.#isClosed) throw new Error("the client was closed");
      this.#connections = { sender: this.#open(address), receiver: this.#open(address) };
      this.#send();
    } catch (error) {
      this.#outbox = [];
      this.#failAll(error as Error);
    }
    this.#connecting = undefined;
  }

  #open(address: RedisAddress): Connection {
    // Calls fail at once while Redis is away, instead of piling up behind their deadlines.
    const redis = openConnection(address, { whileAway: "try once" });
    redis.on("error", (error: Error) => (this.#connectionError = error));
    redis.on("ready", () => (this.#connectionError = undefined));
    return redis;
  }

  #send(): void {
    if (!this.#connections) return void (this.#connecting ??= this.#connect());
    const { sender, receiver } = this.#connections;
    if (this.#receiver === "waiting") this.#push(sender);
    else if (this.#receiver === "idle") void this.#receive(receiver, receiver.isCluster ? sender : receiver);
  }

  #push(connection: Connection): void {
    const messages = this.#outbox;
    const lastId = this.#lastId;
    if (messages.length === 0) return;
    this.#outbox = [];
    connection.call("lpush", [RPC_QUEUE, ...messages]).catch((error: Error) => {
      for (let id = lastId - messages.length + 1; id <= lastId; id++) this.#take(id)?.reject(this.#failure(error));
    });
  }

  /** Calls that are made between two reads go out with the second. */
  async #receive(receiver: Connection, sender: Connection): Promise<void> {
    try {
      let popped: string[];
      do {
        this.#receiver = "waiting";
        popped = await inOneWrite(receiver, () => {
          this.#push(sender);
          return popOldest(receiver, this.#replyTo, REPLIES_PER_POP, BLOCK_SECONDS);
        });
        this.#receiver = "between reads";
        for (const text of popped) this.#settle(JSON.parse(text) as Reply);
        // By the next tick, callers have their answers and have made their next calls.
        await new Promise((resolve) => process.nextTick(resolve));
      } while (popped.length > 0 || this.#pending.size > 0);
    } catch (error) {
      this.#failAll(error as Error);
    }
    this.#receiver = "idle";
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
