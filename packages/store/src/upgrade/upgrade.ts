import { randomInt } from "node:crypto";
import { type TaskKey, taskTypeOf } from "@runcast/contract";
import { type ModelSettings, upgradeFromFormat1, workflowOf } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import type { Service } from "@runcast/service-kit";
import { writeDraft } from "../checkpoint.ts";
import { positionAfter } from "../journal.ts";
import { KEYS } from "../keys.ts";
import { readModelSettings } from "../model-settings.ts";
import { type ScriptArgument, script } from "../script.ts";
import type { Shard, Store } from "../store.ts";
import { encodeRequest } from "../training.ts";
import { type Format1, OLD_KEYS, readFormat1, readOldRuns } from "./format-1.ts";

const NOTICES_PER_BATCH = 250;
const SCAN_COUNT = 1_000;
/** Nothing in these outlasts the upgrade, once the shards have what they need of it. */
const LEFTOVERS =
  /^runcast:(inbox|journal|checkpoint(:.*)?|lease|positions|consumer-lag|task-types|horizons|(training|queue):.*)$/s;

const begin = script("upgrade/begin");
const install = script<0 | 1>("upgrade/install-shard");
const moveTaskType = script("upgrade/move-task-type");
const moveKey = script("upgrade/move-key");
const finish = script("upgrade/finish");

/** Also while an upgrade is under way, or was cut short. */
export async function isFormat1({ redis }: Store): Promise<boolean> {
  const [format, upgradingFrom] = await redis.hmget(KEYS.format, "format", "upgradingFrom");
  return (upgradingFrom ?? format) === "1";
}

/**
 * Spreads the data of release 0.1.0 over the shards. Every step is atomic and does nothing the second time, so an
 * upgrade that was killed can be run again, and services that start together need no lock.
 */
export async function upgradeFormat1(service: Service, store: Store): Promise<void> {
  const { redis, home, shards } = store;
  if (redis.isCluster) {
    throw new Error("this cluster holds data of format 1; upgrade it on one Redis first, and then move it");
  }
  service.log.info("upgrading the stored data from format 1");
  await begin(home, { oldState: OLD_KEYS.state });

  // The old keys stay as they are until every shard has its checkpoint. Whoever reads them later installs nothing.
  const old = await readFormat1(redis);
  const settings = readModelSettings(service.env);
  // Each service starts at another shard, so that they share the work.
  const first = randomInt(shards.length);
  for (const shard of [...shards.slice(first), ...shards.slice(0, first)]) {
    service.stopping.throwIfAborted();
    if (!(await redis.exists(shard.keys.head))) await installShard(store, shard, old, settings);
  }

  for (const key of old.taskTypes) await moveHistoryAndModels(store.shardOfTask(key), key);
  for await (const key of keysOf(redis)) await moveUnlisted(store, key);
  for await (const key of keysOf(redis)) if (LEFTOVERS.test(key)) await redis.unlink(key);
  await finish(home, { oldState: OLD_KEYS.state });
  service.log.info({ taskTypes: old.taskTypes.length }, "upgraded; the stored models serve until they are refitted");
}

async function installShard(store: Store, shard: Shard, old: Format1, settings: ModelSettings): Promise<void> {
  const includes = (workflow: string) => store.shardOf(workflow) === shard;
  const isOwn = (key: TaskKey) => includes(taskTypeOf(key).workflow);
  const taskTypes = old.taskTypes.filter(isOwn);
  const knowledge = upgradeFromFormat1({
    settings,
    includes,
    chunks: old.chunks,
    entries: old.entries.filter(({ key }) => isOwn(key)),
    runs: await readOldRuns(store.redis, taskTypes),
  });

  const args: ScriptArgument[] = [];
  for (const [source, position] of Object.entries(old.positions)) args.push("position", source, position);
  const notices = old.notices.filter((notice) => includes(workflowOf(notice))).map((notice) => JSON.stringify(notice));
  for (let from = 0; from < notices.length; from += NOTICES_PER_BATCH) {
    const batch = notices.slice(from, from + NOTICES_PER_BATCH);
    args.push("notices", batch.join("\n"), batch.length);
  }
  const summaries = new Map(knowledge.summaries());
  for (const [key, summary] of summaries) args.push("summary", key, JSON.stringify(summary));
  for (const key of taskTypes.filter((each) => (summaries.has(each) || old.due.has(each)) && !old.held.has(each))) {
    const training = knowledge.manualTraining(key, Date.now());
    args.push("train", key, training.reason, encodeRequest(training));
  }
  // The new commits' numbers go on from the old arrival numbers, so that ties in a history keep their order.
  const position = positionAfter(`${old.state.folded ?? 0}-0`);
  if (!(await install(shard, { position, ...(await writeDraft(shard, knowledge.snapshot())) }, { args }))) {
    throw new Error("Redis lost part of the upgrade while it was being written; start again");
  }
}

async function moveHistoryAndModels(shard: Shard, task: TaskKey): Promise<void> {
  const keys = (["succeeded", "unsuccessful", "models"] as const).flatMap((name) => [
    OLD_KEYS[name](task),
    shard.keys[name](task),
  ]);
  await moveTaskType(shard, { oldTaskTypes: OLD_KEYS.taskTypes, oldHeldModels: OLD_KEYS.heldModels, task }, { keys });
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

async function* keysOf(redis: Connection): AsyncGenerator<string> {
  let cursor = "0";
  do {
    const [next, keys] = await redis.scan(cursor, "MATCH", "runcast:[^{]*", "COUNT", SCAN_COUNT);
    yield* keys;
    cursor = next;
  } while (cursor !== "0");
}
