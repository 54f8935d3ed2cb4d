import { setMaxListeners } from "node:events";
import type { AddressInfo } from "node:net";
import { DEFAULT_DATA_FOLDER, type Tokens } from "@runcast/contract";
import type { FastifyInstance } from "fastify";
import { Registry } from "prom-client";
import { z } from "zod";
import { type Environment, readConfig } from "./config.ts";
import { closeHttpServer, createHttpServer } from "./http.ts";
import { createLog, LOG_LEVELS, type Log, messageOf } from "./log.ts";
import { resolveTokens, tokenSchema } from "./tokens.ts";
import { pause, within } from "./waiting.ts";

export const serviceSchema = z.object({
  dataDir: z.string().default(DEFAULT_DATA_FOLDER),
  host: z.string().default("127.0.0.1"),
  port: z.coerce.number().int().min(0).max(65_535).optional(),
  token: tokenSchema.optional(),
  askToken: tokenSchema.optional(),
  reportToken: tokenSchema.optional(),
  logLevel: z.enum(LOG_LEVELS).default("info"),
});

const CHECK_TIMEOUT_MS = 2_000;
const RETRY_MS = 250;
const REPEAT_WARNING_MS = 30_000;

/** What every service has: configuration, a log, metrics, an HTTP server, health checks and an orderly stop. */
export class Service {
  readonly env: Environment;
  readonly config: z.output<typeof serviceSchema>;
  readonly tokens: Tokens;
  readonly log: Log;
  readonly metrics = new Registry();
  readonly http: FastifyInstance;
  /** Each gives Prometheus text for `/metrics`. */
  readonly metricSources = [() => this.metrics.metrics()];
  readonly #checks = new Map<string, () => Promise<unknown>>();
  readonly #cleanups: (() => unknown)[] = [];
  readonly #warnedAtMs = new Map<string, number>();
  readonly #stopping = new AbortController();

  constructor(name: string, env: Environment) {
    this.env = env;
    this.config = readConfig(serviceSchema, env);
    this.tokens = resolveTokens(this.config);
    this.log = createLog(name, this.config.logLevel);
    this.http = createHttpServer(this.tokens, this.log);
    setMaxListeners(0, this.stopping);

    this.http.get("/healthz", { config: { public: true } }, () => ({ alive: true }));
    this.http.get("/readyz", { config: { public: true } }, async (_request, reply) => {
      const failing = await this.#failingChecks();
      return reply.code(failing.length === 0 ? 200 : 503).send({ ready: failing.length === 0, failing });
    });
    this.http.get("/metrics", async (_request, reply) => {
      const texts = await Promise.all(this.metricSources.map((source) => source()));
      return reply.type(this.metrics.contentType).send(texts.join("\n"));
    });
  }

  /** The one that allows everything. */
  get token(): string {
    return this.tokens.token;
  }

  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  /** `/readyz` fails while the check rejects. */
  readyWhen(name: string, check: () => Promise<unknown>): void {
    this.#checks.set(name, check);
  }

  /** Cleanups run last first, so each may still use whatever was set up before it. */
  onStop(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** Runs a step again and again until the service stops. A failed step is logged and tried again. */
  repeat(activity: string, step: () => Promise<unknown>, intervalMs = 0): void {
    const loop = async () => {
      while (!this.stopping.aborted) {
        try {
          await step();
          this.recovered(activity);
          if (intervalMs > 0) await pause(intervalMs, this.stopping);
        } catch (error) {
          this.failed(activity, error);
          await pause(Math.max(intervalMs, RETRY_MS), this.stopping);
        }
      }
    };
    const ended = loop();
    this.onStop(() => ended);
  }

  /** Logs a failure that will be retried, without flooding the log while it lasts. */
  failed(activity: string, error: unknown): void {
    if (this.stopping.aborted || Date.now() - (this.#warnedAtMs.get(activity) ?? 0) < REPEAT_WARNING_MS) return;
    this.log.warn({ err: error }, `${activity} failed; trying again`);
    this.#warnedAtMs.set(activity, Date.now());
  }

  recovered(activity: string): void {
    if (this.#warnedAtMs.delete(activity)) this.log.info(`${activity} works again`);
  }

  isFailing(activity: string): boolean {
    return this.#warnedAtMs.has(activity);
  }

  /** Starts answering HTTP, and gives the address to call. */
  async listen(defaultPort: number): Promise<string> {
    const { host, port = defaultPort } = this.config;
    await this.http.listen({ host, port });
    this.onStop(() => closeHttpServer(this.http));
    const bound = this.http.server.address() as AddressInfo;
    const address = ["0.0.0.0", "::"].includes(bound.address) ? "127.0.0.1" : bound.address;
    return `http://${address.includes(":") ? `[${address}]` : address}:${bound.port}`;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    for (let cleanup = this.#cleanups.pop(); cleanup; cleanup = this.#cleanups.pop()) {
      try {
        await cleanup();
      } catch (error) {
        this.log.warn({ err: error }, "a step of the shutdown failed");
      }
    }
  }

  /** Names only: the route is public, and reasons can hold addresses. */
  async #failingChecks(): Promise<string[]> {
    const failing: string[] = [];
    const checks = [...this.#checks].map(([name, check]) =>
      within(CHECK_TIMEOUT_MS, check()).catch((error: unknown) => {
        this.log.debug(`not ready: ${name}: ${messageOf(error)}`);
        failing.push(name);
      }),
    );
    await Promise.all(checks);
    return failing.sort();
  }
}
