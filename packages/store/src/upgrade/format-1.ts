import type { TaskKey } from "@runcast/contract";
import type { Notice, Run } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import { type Member, membersIn, parseRun, runsIn } from "../history-members.ts";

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

/**
 * The retained runs of these task types, in order of event time and then of arrival. Each is parsed only when it is
 * taken, since a million of them as objects would not fit the heap.
 */
export async function readOldRuns(redis: Connection, keys: TaskKey[]): Promise<Iterable<Run>> {
  const members: Member[] = [];
  for (const history of keys.flatMap((key) => [OLD_KEYS.succeeded(key), OLD_KEYS.unsuccessful(key)])) {
    for (let from = 0, isLast = false; !isLast; from += PAGE_ITEMS) {
      const reply = await redis.callBuffer("zrange", [history, from, from + PAGE_ITEMS - 1, "WITHSCORES"]);
      const page = membersIn(reply as Buffer[]);
      members.push(...page);
      isLast = page.length < PAGE_ITEMS;
    }
  }
  members.sort((a, b) => a.timeMs - b.timeMs || Buffer.compare(a.bytes, b.bytes));
  return (function* () {
    for (const member of members) yield* runsIn(member).map(parseRun);
  })();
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
