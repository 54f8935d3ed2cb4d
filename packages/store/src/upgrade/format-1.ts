import type { TaskKey } from "@runcast/contract";
import { workflowOf } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import { KEYS, STORE_FORMAT } from "../keys.ts";
import { script } from "../script.ts";
import type { Shard, Store } from "../store.ts";
import { type OldShard, readInbox, readStream } from "./old-shard.ts";
import { type OldEntry, readOldState } from "./old-state.ts";

/** Format 1 had no shards. Its histories, ids and models only have to be moved to become those of format 2. */
const OLD_KEYS = {
  state: "runcast:state",
  inbox: "runcast:inbox",
  journal: "runcast:journal",
  checkpoint: "runcast:checkpoint",
  positions: "runcast:positions",
  taskTypes: "runcast:task-types",
  horizons: "runcast:horizons",
  heldModels: "runcast:training:held",
  succeeded: (key: TaskKey) => `runcast:succeeded:${key}`,
  unsuccessful: (key: TaskKey) => `runcast:unsuccessful:${key}`,
  models: (key: TaskKey) => `runcast:models:${key}`,
} as const;

/** Nothing in these outlasts the upgrade, once the shards have what they need of it. */
const LEFTOVERS =
  /^runcast:(inbox|journal|checkpoint(:.*)?|lease|positions|consumer-lag|task-types|horizons|(training|queue):.*)$/s;
const SCAN_COUNT = 1_000;

const begin = script("upgrade/begin-format-1");
const moveTaskType = script("upgrade/move-task-type");
const moveKey = script("upgrade/move-key");

/** Also while its upgrade is under way, or was cut short, by this release or by 0.2. */
export async function isFormat1({ redis }: Store): Promise<boolean> {
  const [format, upgradingFrom] = await redis.hmget(KEYS.format, "format", "upgradingFrom");
  return (upgradingFrom ?? format) === "1";
}

export async function beginFormat1({ redis, home }: Store): Promise<void> {
  if (redis.isCluster) {
    throw new Error("this cluster holds data of format 1; upgrade it on one Redis first, and then move it");
  }
  await begin(home, { oldState: OLD_KEYS.state, newFormat: STORE_FORMAT });
}

export async function moveToShards(store: Store): Promise<void> {
  for (const task of (await store.redis.smembers(OLD_KEYS.taskTypes)) as TaskKey[]) {
    const shard = store.shardOfTask(task);
    const keys = (["succeeded", "unsuccessful", "models"] as const).flatMap((name) => [
      OLD_KEYS[name](task),
      shard.keys[name](task),
    ]);
    await moveTaskType(shard, { oldTaskTypes: OLD_KEYS.taskTypes, oldHeldModels: OLD_KEYS.heldModels, task }, { keys });
  }
  for await (const key of unshardedKeys(store.redis)) await moveUnlisted(store, key);
}

/** Reads what format 1 kept for all workflows together. The function that it gives picks out a shard's part. */
export async function readFormat1(store: Store): Promise<(shard: Shard) => OldShard> {
  const { redis } = store;
  const checkpointPosition = await redis.hget(OLD_KEYS.state, "checkpoint");
  const chunks: string[] = [];
  for (let at = 0, page; (page = await redis.lindex(OLD_KEYS.checkpoint, at)); at++) {
    chunks.push(...(JSON.parse(page) as string[]));
  }
  const commits = await readStream(redis, OLD_KEYS.journal, checkpointPosition ?? undefined);
  const entries = commits.flatMap((text) => JSON.parse(text) as OldEntry[]);
  const workflows = [...readOldState(chunks, entries)];
  const notices = await readInbox(redis, OLD_KEYS.inbox);
  const positions = await redis.hgetall(OLD_KEYS.positions);
  return (shard) => ({
    workflows: new Map(workflows.filter(([workflow]) => store.shardOf(workflow) === shard)),
    notices: notices.filter((notice) => store.shardOf(workflowOf(notice)) === shard),
    positions,
    lastCommit: 0,
  });
}

export async function removeFormat1({ redis }: Store): Promise<void> {
  for await (const key of unshardedKeys(redis)) if (LEFTOVERS.test(key)) await redis.unlink(key);
  const fields = (await redis.hkeys(OLD_KEYS.state)).filter((field) => field !== "format");
  if (fields.length > 0) await redis.hdel(OLD_KEYS.state, ...fields);
}

/** Moves the keys that no list names: workflows' ids, and OpenLineage's halves. */
async function moveUnlisted(store: Store, from: string): Promise<void> {
  const [, ids, name] = /^runcast:(finished|started)-ids:(.*)$/s.exec(from) ?? [];
  const named = { from, oldHorizons: OLD_KEYS.horizons };
  if (name) {
    const workflow = JSON.parse(name) as string;
    const shard = store.shardOf(workflow);
    await moveKey(shard, { ...named, to: shard.keys[ids === "finished" ? "finishedIds" : "startedIds"](workflow) });
  } else if (from.startsWith("runcast:lineage:")) {
    await moveKey(store.home, { ...named, to: from.replace("runcast:", "runcast:{0}:") });
  }
}

async function* unshardedKeys(redis: Connection): AsyncGenerator<string> {
  let cursor = "0";
  do {
    const [next, keys] = await redis.scan(cursor, "MATCH", "runcast:[^{]*", "COUNT", SCAN_COUNT);
    yield* keys;
    cursor = next;
  } while (cursor !== "0");
}
