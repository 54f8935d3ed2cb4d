import type { Connection } from "@runcast/redis";
import { pause, readConfig, type Service } from "@runcast/service-kit";
import { connectRedis, isRefusal, redisSchema, serverFacts } from "./connection.ts";
import { KEYS, STORE_FORMAT, shardKeys } from "./keys.ts";
import { script } from "./script.ts";
import { Store } from "./store.ts";
import { upgrade } from "./upgrade/upgrade.ts";

/** Enough for sixteen collectors or Redis nodes, and few enough to cost one machine next to nothing. */
const DEFAULT_SHARDS = 16;
const RETRY_MS = 250;

const checkWritable = script("check-writable");

/**
 * A service's way to its data. It refuses a Redis that would lose or mangle data, upgrades what an earlier release
 * stored, and joins the health check.
 */
export async function connectStore(service: Service): Promise<Store> {
  const { redis, address } = await connectRedis(service);
  const found = await persistently(service, () => inspect(service, redis));
  if ("objection" in found) throw new Error(`cannot use this Redis: ${found.objection}`);
  const store = new Store(redis, address, found.shardCount);
  await persistently(service, () => upgrade(service, store));
  service.readyWhen("redis", () => store.each((shard) => checkWritable(shard)));
  return store;
}

/**
 * For a step of a service's start. It bears with a Redis that is away for a while, as a node of a cluster is during a
 * failover.
 */
export async function persistently<T>(service: Service, step: () => Promise<T>): Promise<T> {
  const deadlineMs = Date.now() + readConfig(redisSchema, service.env).startTimeoutSeconds * 1000;
  for (; ; await pause(RETRY_MS)) {
    try {
      return await step();
    } catch (error) {
      if (isRefusal(error) || Date.now() > deadlineMs || service.stopping.aborted) throw error;
      service.log.debug({ err: error }, "a step of the start failed; trying again");
    }
  }
}

/** The number of shards that the data has. Undefined for an empty Redis. */
export async function storedShardCount(redis: Connection): Promise<number | undefined> {
  return Number(await redis.hget(shardKeys(0).state, "shards")) || undefined;
}

async function inspect(service: Service, redis: Connection): Promise<{ shardCount: number } | { objection: string }> {
  for (const facts of await serverFacts(redis)) {
    const objection = serverObjection(facts);
    if (objection) return { objection };
    if (facts.get("aof_enabled") === "0") service.log.warn("Redis has appendonly off, so its restart would lose data");
  }
  const format = Number(await redis.hget(KEYS.format, "format"));
  if (format > STORE_FORMAT) {
    return { objection: `its data has format ${format}, from a newer Runcast; this one reads format ${STORE_FORMAT}` };
  }
  if (!format) await redis.hsetnx(KEYS.format, "format", STORE_FORMAT);

  const { shards: wanted } = readConfig(redisSchema, service.env);
  const stored = await storedShardCount(redis);
  if (stored && wanted && stored !== wanted) {
    return { objection: `its data has ${stored} shards, and RUNCAST_SHARDS is ${wanted}` };
  }
  return { shardCount: stored ?? wanted ?? DEFAULT_SHARDS };
}

function serverObjection(facts: Map<string, string>): string | undefined {
  const version = facts.get("redis_version") ?? "";
  if (Number.parseInt(version, 10) < 7) return `it is version ${version}, and Runcast needs 7.0 or later`;
  const policy = facts.get("maxmemory_policy") ?? "noeviction";
  if (policy === "noeviction") return undefined;
  return `its maxmemory-policy is ${policy}, which would silently drop history and jobs; set it to noeviction`;
}
