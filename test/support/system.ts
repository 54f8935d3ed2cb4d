import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Endpoints, Receipt } from "@runcast/contract";
import { identify, openConnection, parseAddress } from "@runcast/redis";
import { type Status, Store, storedShardCount } from "@runcast/store";
import type { Redis } from "ioredis";
import { ensurePrograms } from "../../infra/local/programs.ts";
import { RUNCAST } from "../../infra/local/runcast.ts";

export { RUNCAST };

/** Asks until the answer is truthy, and gives it. An error counts as "not yet". */
export async function eventually<T>(what: string, ask: () => T | Promise<T>, timeoutMs = 120_000) {
  const deadlineMs = Date.now() + timeoutMs;
  let cause: unknown;
  for (let intervalMs = 5; Date.now() < deadlineMs; intervalMs = Math.min(intervalMs * 1.5, 200)) {
    try {
      const answer = await ask();
      if (answer) return answer as NonNullable<T>;
    } catch (error) {
      cause = error;
    }
    await setTimeout(intervalMs);
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}

export function temporaryFolder(): string {
  return mkdtempSync(join(tmpdir(), "runcast-test-"));
}

const { RUNCAST_TEST_PROFILES: profiles } = process.env;
/** With a folder in that variable, each thread leaves a CPU profile there when it ends. */
const NODE_FLAGS = profiles ? ["--cpu-prof", `--cpu-prof-dir=${profiles}`] : [];

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** A long-running command of the built CLI, which can be ended and started again. */
export class RuncastProcess {
  /** Standard output and error, over all its starts. */
  output = "";
  /** Its HTTP address, once it is ready. */
  http = "";
  readonly #args: string[];
  readonly #env: Record<string, string>;
  #child: ChildProcess | undefined;

  constructor(args: string[], env: Record<string, string> = {}) {
    this.#args = args;
    this.#env = env;
  }

  get pid(): number {
    return this.#child!.pid!;
  }

  /** Resolves once it is ready. Rejects, with what it printed, if it ends first. */
  start(): Promise<this> {
    const child = spawn(process.execPath, [...NODE_FLAGS, RUNCAST, ...this.#args], {
      env: { ...process.env, ...this.#env },
    });
    this.#child = child;
    running.add(child);
    const from = this.output.length;
    return new Promise((resolve, reject) => {
      let ready = false;
      const read = (chunk: Buffer) => {
        this.output += chunk.toString();
        const address = ready ? null : /ready at (\S+)\n|"http":"(\S+?)","msg":"ready"/.exec(this.output.slice(from));
        if (!address) return;
        ready = true;
        this.http = (address[1] ?? address[2])!;
        resolve(this);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("close", (code) => {
        running.delete(child);
        reject(new Error(`runcast ${this.#args[0]} ended with ${code}:\n${this.output.slice(from)}`));
      });
    });
  }

  /** Gives the exit code. */
  async end(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    const child = this.#child;
    if (child && running.has(child)) {
      child.kill(signal);
      await once(child, "close");
    }
    return child?.exitCode ?? null;
  }
}

/** Calls a running system as any outside program would: with plain HTTP and plain Redis commands. */
export function apiOf({ http, redis, token }: Endpoints) {
  const request = (path: string, init: RequestInit = {}) =>
    fetch(http + path, { ...init, headers: { authorization: `Bearer ${token}`, ...(init.headers as object) } });
  const json = async (pending: Promise<Response>) => {
    const response = await pending;
    if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
    return response.json();
  };
  const get = <T>(path: string) => json(request(path)) as Promise<T>;
  const post = <T>(path: string, body: unknown) =>
    json(request(path, { method: "POST", body: JSON.stringify(body) })) as Promise<T>;

  /** Pushes a call, with `replyTo` added, and gives the whole reply. */
  const call = (envelope: object, timeoutSeconds = 30) =>
    withRedis(redis, async (connection) => {
      const replyTo = `runcast:reply:${randomUUID()}`;
      await connection.lpush("runcast:rpc", JSON.stringify({ jsonrpc: "2.0", id: 1, replyTo, ...envelope }));
      const reply = await connection.brpop(replyTo, timeoutSeconds);
      return reply && JSON.parse(reply[1]);
    });

  return {
    http,
    redis,
    token,
    request,
    get,
    post,
    call,
    send: (events: unknown) => post<Receipt>("/v1/events", events),
    status: () => get<Status>("/v1/status"),
    async rpc<T>(method: string, params: unknown): Promise<T> {
      const reply = await call({ method, params });
      if (!reply || reply.error) throw new Error(reply?.error.message ?? "no reply");
      return reply.result;
    },
    /** Waits until at least `accepted` events are in, and nothing is left to fold or train. */
    settle: (accepted = 0, timeoutMs?: number) =>
      eventually(
        "the system to settle",
        async () => {
          const status = await get<Status>("/v1/status");
          if (status.settled && status.events.accepted >= accepted) return status;
          throw new Error(JSON.stringify(status));
        },
        timeoutMs,
      ),
    /** Values by series, such as `runcast_events_total{outcome="accepted"}`. */
    async metrics(): Promise<Record<string, number>> {
      const lines = (await (await request("/metrics")).text()).matchAll(/^([^#\n].*) (\S+)$/gm);
      return Object.fromEntries(Array.from(lines, ([, series, value]) => [series, Number(value)]));
    },
  };
}

/** `url` may be that of a server, of sentinels, or of a node of a cluster. */
export async function withRedis<T>(url: string, work: (redis: Redis) => Promise<T>): Promise<T> {
  const redis = openConnection(await identify(parseAddress(url)!), { whileAway: "try once" });
  redis.on("error", () => {});
  try {
    return await work(redis as Redis);
  } finally {
    redis.disconnect();
  }
}

/** Reads the data of a system that has started. */
export function withStore<T>(url: string, work: (store: Store) => Promise<T>): Promise<T> {
  return withRedis(url, async (redis) => {
    const shardCount = await eventually("the shards", () => storedShardCount(redis));
    return work(new Store(redis, parseAddress(url)!, shardCount));
  });
}

export interface UpOptions {
  args?: string[];
  env?: Record<string, string>;
  dataDir?: string;
}

/** `runcast up` on a free port. `stop` ends it and deletes its data. */
export async function startUp({ args = [], env, dataDir = temporaryFolder() }: UpOptions = {}) {
  ensurePrograms("redis-server");
  const child = await new RuncastProcess(["up", "--data", dataDir, "--port", "0", ...args], env).start();
  return {
    ...apiOf(JSON.parse(readFileSync(join(dataDir, "endpoints.json"), "utf8"))),
    dataDir,
    process: child,
    async stop() {
      await child.end();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export type System = Awaited<ReturnType<typeof startUp>>;
