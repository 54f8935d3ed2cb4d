import { randomInt } from "node:crypto";
import type { Service } from "@runcast/service-kit";
import { KEYS, STORE_FORMAT } from "../keys.ts";
import { readModelSettings } from "../model-settings.ts";
import { script } from "../script.ts";
import { type Shard, Store } from "../store.ts";
import { beginFormat1, isFormat1, moveToShards, readFormat1, removeFormat1 } from "./format-1.ts";
import { readFormat2 } from "./old-shard.ts";
import { relearnShard } from "./relearn.ts";

/**
 * A shard has this format while it is upgraded. Every script checks the format, so older services stop writing when
 * the upgrade begins, and a slow upgrade stops writing when another has finished.
 */
const UPGRADING = STORE_FORMAT - 0.5;

const freeze = script("upgrade/freeze");

/**
 * Converts what an earlier release stored, if there is any. Every step is atomic and does nothing the second time, so
 * an upgrade that was killed can be run again, and services that start together need no lock.
 */
export async function upgrade(service: Service, { redis, address, shards }: Store): Promise<void> {
  const store = new Store(redis, address, shards.length, UPGRADING);
  const hasFormat1 = await isFormat1(store);
  const formats = [Number(await redis.hget(KEYS.format, "format")), ...(await store.each(formatOf))];
  if (!hasFormat1 && !formats.some((format) => format > 0 && format < STORE_FORMAT)) return;

  service.log.info(`converting the stored data to format ${STORE_FORMAT}`);
  if (hasFormat1) await beginFormat1(store);
  for (const shard of store.shards) await freeze(shard);
  await redis.hset(KEYS.format, "format", STORE_FORMAT);
  if (hasFormat1) await unlessOvertaken(store.shards, () => moveToShards(store));

  const partOfFormat1 = hasFormat1 && (await readFormat1(store));
  const settings = readModelSettings(service.env);
  // Each service starts at another shard, so that they share the work.
  const first = randomInt(shards.length);
  for (const shard of [...store.shards.slice(first), ...store.shards.slice(0, first)]) {
    service.stopping.throwIfAborted();
    await unlessOvertaken([shard], async () => {
      // An upgrade by 0.2 that was cut short has left some shards in format 2.
      const isUnsharded = partOfFormat1 && !(await redis.exists(shard.keys.head));
      await relearnShard(store, shard, isUnsharded ? partOfFormat1(shard) : await readFormat2(shard), settings);
    });
  }
  if (hasFormat1) await removeFormat1(store);
  service.log.info("converted; task types are answered from their history until their models are refitted");
}

async function formatOf({ redis, keys }: Shard): Promise<number> {
  return Number(await redis.hget(keys.state, "format"));
}

/** Once another service has upgraded one of these shards, the step is not needed, and its failure means nothing. */
async function unlessOvertaken(shards: Shard[], step: () => Promise<void>): Promise<void> {
  const isOvertaken = async () => (await Promise.all(shards.map(formatOf))).includes(STORE_FORMAT);
  try {
    if (!(await isOvertaken())) await step();
  } catch (error) {
    if (!(await isOvertaken())) throw error;
  }
}
