import { isIP } from "node:net";
import { countSchema, messageOf, pause, readConfig, type Service } from "@runcast/service-kit";
import { Redis, type RedisOptions, ReplyError } from "ioredis";
import { z } from "zod";
import { KEYS, STORE_FORMAT } from "./keys.ts";
import { script } from "./script.ts";

export type { Redis };

export const redisSchema = z.object({
  redisUrl: z.url({ protocol: /^rediss?$/, error: "expected a redis:// or rediss:// address" }),
  redisCa: z.string().optional(),
  startTimeoutSeconds: countSchema.default(30),
});

/** How long blocking reads wait. Well below the socket's timeout, so silence always means a dead connection. */
export const BLOCK_MS = 500;
const SOCKET_TIMEOUT_MS = 5_000;

/** Even an empty script is refused by a Redis that is full, read-only or holds a newer format. */
const checkWritable = script("");

/**
 * A connection that fails fast. Commands are neither queued while Redis is away nor sent again afterwards:
 * each caller knows whether its command is safe to repeat.
 */
export async function connectRedis(service: Service): Promise<Redis> {
  const { redisUrl, startTimeoutSeconds } = readConfig(redisSchema, service.env);
  const redis = openRedis(service, { enableOfflineQueue: false, maxRetriesPerRequest: 0 });
  let lastError: unknown;
  redis.on("error", (error) => {
    lastError = error;
  });

  const deadlineMs = Date.now() + startTimeoutSeconds * 1000;
  while (redis.status !== "ready") {
    // A server that is loading its data has answered, and may take as long as it needs.
    const unreachable = Date.now() > deadlineMs && redis.status === "reconnecting";
    if (unreachable || lastError instanceof ReplyError || service.stopping.aborted) {
      throw new Error(`cannot use Redis at ${new URL(redisUrl).host}: ${messageOf(lastError)}`);
    }
    if (lastError) service.failed("connecting to Redis", lastError);
    await pause(10);
  }
  service.recovered("connecting to Redis");
  return redis;
}

/** The first connection of a service: refuses a Redis that would lose or mangle data, and joins the health check. */
export async function connectStore(service: Service): Promise<Redis> {
  const redis = await connectRedis(service);
  const facts = await serverFacts(redis);
  const reason = serverObjection(facts) ?? (await dataObjection(redis));
  if (reason) throw new Error(`cannot use this Redis: ${reason}`);
  if (facts.get("aof_enabled") === "0") service.log.warn("Redis has appendonly off, so its restart would lose data");
  service.readyWhen("redis", () => checkWritable(redis, []));
  return redis;
}

/** A connection for blocking reads. It starts over whenever `main` does, or it could stay with a demoted primary. */
export async function connectBlocking(service: Service, main: Redis): Promise<Redis> {
  const blocking = await connectRedis(service);
  main.on("close", () => {
    if (blocking.status === "ready" && !service.stopping.aborted) blocking.disconnect(true);
  });
  return blocking;
}

/** A connection that closes with the service, and connects again for as long as it takes. */
export function openRedis(service: Service, options: RedisOptions): Redis {
  const { redisUrl, redisCa } = readConfig(redisSchema, service.env);
  const { protocol, hostname } = new URL(redisUrl);
  const servername = isIP(hostname.replace(/[[\]]/g, "")) ? undefined : hostname;
  const redis = new Redis(redisUrl, {
    ...(protocol === "rediss:" && { tls: { ca: redisCa, servername } }),
    protocol: 2,
    connectTimeout: SOCKET_TIMEOUT_MS,
    socketTimeout: SOCKET_TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 50, 500),
    // After a failover the address leads to the new primary, while an open connection stays with the old one.
    reconnectOnError: (error) => /READONLY|UNBLOCKED/.test(error.message),
    ...options,
  });
  redis.on("error", (error) => service.log.debug({ err: error }, "Redis connection failed"));
  service.onStop(() => redis.disconnect());
  return redis;
}

/** Reads INFO, because managed services take CONFIG away. */
export async function serverFacts(redis: Redis): Promise<Map<string, string>> {
  const lines = (await redis.info()).matchAll(/^(\w+):(.*?)\r?$/gm);
  return new Map(Array.from(lines, ([, name = "", value = ""]) => [name, value]));
}

function serverObjection(facts: Map<string, string>): string | undefined {
  const version = facts.get("redis_version") ?? "";
  if (Number.parseInt(version, 10) < 7) return `it is version ${version}, and Runcast needs 7.0 or later`;
  if (facts.get("cluster_enabled") === "1") {
    return "it runs in cluster mode, and Runcast's atomic scripts need all keys on one server";
  }
  const policy = facts.get("maxmemory_policy") ?? "noeviction";
  if (policy !== "noeviction") {
    return `its maxmemory-policy is ${policy}, which would silently drop history and jobs; set it to noeviction`;
  }
  return undefined;
}

async function dataObjection(redis: Redis): Promise<string | undefined> {
  const format = Number(await redis.hget(KEYS.state, "format"));
  if (format > STORE_FORMAT) {
    return `its data has format ${format}, from a newer Runcast; this one reads format ${STORE_FORMAT}`;
  }
  return undefined;
}
