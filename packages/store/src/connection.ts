import {
  ADDRESS_FORMS,
  type Connection,
  type ConnectionOptions,
  describeAddress,
  identify,
  inOneWrite,
  openConnection,
  parseAddress,
  primariesOf,
  type RedisAddress,
} from "@runcast/redis";
import { countSchema, messageOf, pause, readConfig, type Service } from "@runcast/service-kit";
import { ReplyError } from "ioredis";
import { z } from "zod";
import type { Store } from "./store.ts";

export { type Connection, inOneWrite };

const MAX_SHARDS = 1_024;

export const redisSchema = z.object({
  redisUrl: z.string().refine(parseAddress, `expected ${ADDRESS_FORMS}`),
  redisCa: z.string().optional(),
  shards: countSchema.max(MAX_SHARDS).optional(),
  startTimeoutSeconds: countSchema.default(30),
});

const ACTIVITY = "connecting to Redis";
const IDENTIFY_RETRY_MS = 100;

/**
 * A connection that fails fast. Commands are neither queued while Redis is away nor sent again afterwards:
 * each caller knows whether its command is safe to repeat.
 */
export async function connectRedis(service: Service): Promise<{ redis: Connection; address: RedisAddress }> {
  const { redisUrl, redisCa, startTimeoutSeconds } = readConfig(redisSchema, service.env);
  const given = parseAddress(redisUrl, redisCa)!;
  const deadlineMs = Date.now() + startTimeoutSeconds * 1000;
  const bearWith = (error: unknown, isUnreachable: boolean) => {
    const isHopeless = (isUnreachable && Date.now() > deadlineMs) || isRefusal(error) || service.stopping.aborted;
    if (isHopeless)
      throw new Error(`cannot use Redis at ${describeAddress(given)}: ${messageOf(error ?? "no answer")}`);
    if (error) service.failed(ACTIVITY, error);
  };

  let address: RedisAddress | undefined;
  while (!address) {
    try {
      address = await identify(given);
    } catch (error) {
      bearWith(error, true);
      await pause(IDENTIFY_RETRY_MS);
    }
  }
  const redis = openFor(service, address, { whileAway: "refuse" });
  let lastError: unknown;
  redis.on("error", (error: Error & { lastNodeError?: Error }) => (lastError = error.lastNodeError ?? error));
  for (; redis.status !== "ready"; await pause(10)) {
    // A server that is loading its data has answered, and may take as long as it needs.
    bearWith(lastError, redis.status !== "connect");
  }
  service.recovered(ACTIVITY);
  return { redis, address };
}

/** A connection for blocking reads. It starts over whenever the store's does, or it could stay with a demoted primary. */
export function openBlocking(service: Service, { redis, address }: Store): Connection {
  const blocking = openFor(service, address, { whileAway: "try once" });
  redis.on("close", () => {
    if (blocking.status === "ready" && !service.stopping.aborted) blocking.disconnect(true);
  });
  return blocking;
}

/** A connection that closes with the service. */
export function openFor(service: Service, address: RedisAddress, options: ConnectionOptions): Connection {
  const redis = openConnection(address, options);
  // Not 0, which also means no limit: BullMQ adds to this number.
  redis.setMaxListeners(Infinity);
  redis.on("error", (error) => service.log.debug({ err: error }, "Redis connection failed"));
  service.onStop(() => redis.disconnect());
  return redis;
}

/** What each primary says of itself. It reads INFO, because managed services take CONFIG away. */
export async function serverFacts(redis: Connection, ...sections: string[]): Promise<Map<string, string>[]> {
  const texts = await Promise.all(primariesOf(redis).map((primary) => primary.info(...sections)));
  return texts.map(
    (text) => new Map(Array.from(text.matchAll(/^(\w+):(.*?)\r?$/gm), ([, name = "", value = ""]) => [name, value])),
  );
}

/** Redis has answered, and waiting would not change its answer. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ReplyError && !/^(LOADING|CLUSTERDOWN|TRYAGAIN|READONLY|MASTERDOWN)/.test(messageOf(error));
}
