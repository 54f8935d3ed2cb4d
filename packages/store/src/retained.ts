import { type TaskKey, taskTypeOf } from "@runcast/contract";
import type { Run } from "@runcast/model";
import { idDigest } from "./admission.ts";
import { HISTORY_KINDS, type HistoryKind, PAGE_RUNS, readStoredRuns } from "./history.ts";
import { byPlace, parseRun, type StoredRun } from "./history-members.ts";
import { appendNotice, type Ticket } from "./inbox.ts";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

/** A merge holds a page of every history, so many histories get small pages. */
const MERGE_BUFFER_RUNS = 20_000;

const releaseIds = script("release-ids");

/** Those that have a finished run. */
export function storedTaskTypes(store: Store): Promise<TaskKey[]> {
  return membersOf(store, "taskTypes");
}

/** The histories of one-off names, at most one per workflow. Their keys have an empty task name. */
export function storedPools(store: Store): Promise<TaskKey[]> {
  return membersOf(store, "pools");
}

async function membersOf(store: Store, set: "taskTypes" | "pools"): Promise<TaskKey[]> {
  return ((await store.each(({ redis, keys }) => redis.smembers(keys[set]))).flat() as TaskKey[]).sort();
}

export async function isStored(store: Store, key: TaskKey): Promise<boolean> {
  return (await store.redis.sismember(store.shardOfTask(key).keys.taskTypes, key)) === 1;
}

/** Every retained run of these task types, in order of event time, so that a task follows its parents. */
export async function* retainedRuns(store: Store, keys: TaskKey[]): AsyncGenerator<Run> {
  for await (const run of storedRunsOf(store, keys)) yield parseRun(run);
}

type KeyedRun = StoredRun & { key: TaskKey };

/** The same, unparsed, and each with the task type whose history holds it. */
export function storedRunsOf(store: Store, keys: TaskKey[]): AsyncGenerator<KeyedRun> {
  const pageRuns = Math.min(PAGE_RUNS, Math.ceil(MERGE_BUFFER_RUNS / (2 * keys.length)));
  async function* read(key: TaskKey, kind: HistoryKind) {
    for await (const runs of readStoredRuns(store, key, kind, pageRuns)) for (const run of runs) yield { ...run, key };
  }
  return merged(keys.flatMap((key) => HISTORY_KINDS.map((kind) => read(key, kind))));
}

async function* merged(histories: AsyncGenerator<KeyedRun>[]): AsyncGenerator<KeyedRun> {
  if (histories.length < 2) return yield* histories[0] ?? [];
  const middle = histories.length >> 1;
  const [left, right] = [merged(histories.slice(0, middle)), merged(histories.slice(middle))];
  let [a, b] = [await left.next(), await right.next()];
  while (!a.done || !b.done) {
    if (b.done || (!a.done && byPlace(a.value, b.value) <= 0)) {
      yield a.value;
      a = await left.next();
    } else {
      yield b.value;
      b = await right.next();
    }
  }
}

/**
 * Has the fold delete a task type's history and models. Its retained runs' ids stop counting as repeats, so that
 * corrected events can be sent. A dry run only counts them.
 */
export async function forgetTaskType(
  store: Store,
  key: TaskKey,
  { dryRun = false } = {},
): Promise<{ runs: number; ticket: Ticket }> {
  const digests: string[] = [];
  for await (const { event } of retainedRuns(store, [key])) digests.push(idDigest(event.id));
  if (dryRun) return { runs: digests.length, ticket: [] };
  // Ids first: the history is the only record of them, and a forget that is cut short can then be repeated.
  const shard = store.shardOfTask(key);
  const finishedIds = shard.keys.finishedIds(taskTypeOf(key).workflow);
  for (let start = 0; start < digests.length; start += PAGE_RUNS) {
    await releaseIds(shard, { finishedIds }, { args: digests.slice(start, start + PAGE_RUNS) });
  }
  return { runs: digests.length, ticket: await appendNotice(store, { kind: "forgotten", key }) };
}
