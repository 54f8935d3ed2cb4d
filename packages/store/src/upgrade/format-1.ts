import type { TaskKey } from "@runcast/contract";
import type { Notice, Run } from "@runcast/model";
import type { Connection } from "@runcast/redis";

/** The keys of release 0.1.0, which had no shards. Its histories, ids and models have the form that they have today. */
export const OLD_KEYS = {
  state: "runcast:state",
  inbox: "runcast:inbox",
  journal: "runcast:journal",
  checkpoint: "runcast:checkpoint",
  positions: "runcast:positions",
  taskTypes: "runcast:task-types",
  horizons: "runcast:horizons",
  pendingTraining: "runcast:training:pending",
  activeTraining: "runcast:training:active",
  heldModels: "runcast:training:held",
  succeeded: (key: TaskKey) => `runcast:succeeded:${key}`,
  unsuccessful: (key: TaskKey) => `runcast:unsuccessful:${key}`,
  models: (key: TaskKey) => `runcast:models:${key}`,
} as const;

const ARRIVAL_DIGITS = 14;
const PAGE_ITEMS = 250;

/** All that format 1 kept for every workflow together. */
export async function readFormat1(redis: Connection) {
  const state = await redis.hgetall(OLD_KEYS.state);
  const chunks: string[] = [];
  for (let at = 0, page; (page = await redis.lindex(OLD_KEYS.checkpoint, at)); at++) {
    chunks.push(...(JSON.parse(page) as string[]));
  }
  const commits = await readStream(redis, OLD_KEYS.journal, state.checkpoint);
  const batches = await readStream(redis, OLD_KEYS.inbox);
  const keysOf = async (hash: string) => (await redis.hkeys(hash)) as TaskKey[];
  return {
    state,
    chunks,
    entries: commits.flatMap((text) => JSON.parse(text) as { key: TaskKey }[]),
    notices: batches.flatMap((text) => text.split("\n")).map((line) => JSON.parse(line) as Notice),
    positions: await redis.hgetall(OLD_KEYS.positions),
    taskTypes: (await redis.smembers(OLD_KEYS.taskTypes)) as TaskKey[],
    held: new Set(await keysOf(OLD_KEYS.heldModels)),
    due: new Set([...(await keysOf(OLD_KEYS.pendingTraining)), ...(await keysOf(OLD_KEYS.activeTraining))]),
  };
}

export type Format1 = Awaited<ReturnType<typeof readFormat1>>;

/** The retained runs of these task types, in order of event time and then of arrival. */
export async function readOldRuns(redis: Connection, keys: TaskKey[]): Promise<Run[]> {
  const runs: { arrival: number; run: Run }[] = [];
  for (const history of keys.flatMap((key) => [OLD_KEYS.succeeded(key), OLD_KEYS.unsuccessful(key)])) {
    for (let from = 0, isLast = false; !isLast; from += PAGE_ITEMS) {
      const members = await redis.zrange(history, from, String(from + PAGE_ITEMS - 1));
      for (const member of members) {
        const run = JSON.parse(member.slice(ARRIVAL_DIGITS)) as Run;
        runs.push({ arrival: Number(member.slice(0, ARRIVAL_DIGITS)), run });
      }
      isLast = members.length < PAGE_ITEMS;
    }
  }
  return runs.sort((a, b) => a.run.finishedAtMs - b.run.finishedAtMs || a.arrival - b.arrival).map(({ run }) => run);
}

/** The last field of each entry after an id. */
async function readStream(redis: Connection, key: string, after = "0-0"): Promise<string[]> {
  const texts: string[] = [];
  for (let cursor = after; ; ) {
    const entries = await redis.xrange(key, `(${cursor}`, "+", "COUNT", PAGE_ITEMS);
    if (entries.length === 0) return texts;
    texts.push(...entries.map(([, fields]) => fields.at(-1)!));
    cursor = entries.at(-1)![0];
  }
}
