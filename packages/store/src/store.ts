import { type TaskKey, taskTypeOf } from "@runcast/contract";
import type { Connection, RedisAddress } from "@runcast/redis";
import { type ShardKeys, STORE_FORMAT, shardKeys } from "./keys.ts";

/** Some workflows with all their data, in one order of its own. */
export interface Shard {
  index: number;
  redis: Connection;
  keys: ShardKeys;
  /** What this process takes the stored data to be. Every script checks it. */
  layout: { format: number; shardCount: number };
}

/** Runcast's data in one Redis or in a cluster. */
export class Store {
  readonly redis: Connection;
  readonly address: RedisAddress;
  readonly shards: Shard[];
  /** The first shard, which also holds what belongs to no workflow. */
  readonly home: Shard;
  /** Shards that one command can read together: all of them on one server, and each by itself on a cluster. */
  readonly groups: Shard[][];

  constructor(redis: Connection, address: RedisAddress, shardCount: number, format = STORE_FORMAT) {
    const layout = { format, shardCount };
    this.redis = redis;
    this.address = address;
    this.shards = Array.from({ length: shardCount }, (_, index) => ({ index, redis, keys: shardKeys(index), layout }));
    this.home = this.shards[0]!;
    this.groups = redis.isCluster ? this.shards.map((shard) => [shard]) : [this.shards];
  }

  shardOf(workflow: string): Shard {
    return this.shards[Math.floor(placeOf(workflow) * this.shards.length)]!;
  }

  shardOfTask(key: TaskKey): Shard {
    return this.shardOf(taskTypeOf(key).workflow);
  }

  /** Asks every shard at once. */
  each<T>(ask: (shard: Shard) => Promise<T>): Promise<T[]> {
    return Promise.all(this.shards.map(ask));
  }
}

/** For the log. */
export function nameOf(group: Shard[]): string {
  return group.length === 1 ? `shard ${group[0]!.index}` : "all shards";
}

/** A fixed number in [0, 1) for a name: FNV-1a, then MurmurHash3's last step. It is part of the stored format. */
function placeOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}
