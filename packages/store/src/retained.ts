import { type TaskKey, taskTypeOf } from "@runcast/contract";
import type { Run } from "@runcast/model";
import type { Redis } from "ioredis";
import { idDigest } from "./admission.ts";
import { PAGE_RUNS, readHistory } from "./history.ts";
import { appendNotice } from "./inbox.ts";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

/** A merge holds a page of every history, so many histories get small pages. */
const MERGE_BUFFER_RUNS = 20_000;

/** Includes those whose tasks have only started. */
export async function storedTaskTypes(redis: Redis): Promise<TaskKey[]> {
  return ((await redis.smembers(KEYS.taskTypes)) as TaskKey[]).sort();
}

export async function isStored(redis: Redis, key: TaskKey): Promise<boolean> {
  return (await redis.sismember(KEYS.taskTypes, key)) === 1;
}

/** Every retained run of these task types, in order of event time, so that a task follows its parents. */
export function retainedRuns(redis: Redis, keys: TaskKey[]): AsyncGenerator<Run> {
  const pageRuns = Math.min(PAGE_RUNS, Math.ceil(MERGE_BUFFER_RUNS / (2 * keys.length)));
  const kinds = ["succeeded", "unsuccessful"] as const;
  return merged(keys.flatMap((key) => kinds.map((kind) => readHistory(redis, key, kind, pageRuns))));
}

async function* merged(histories: AsyncGenerator<Run>[]): AsyncGenerator<Run> {
  if (histories.length < 2) return yield* histories[0] ?? [];
  const middle = histories.length >> 1;
  const [left, right] = [merged(histories.slice(0, middle)), merged(histories.slice(middle))];
  let [a, b] = [await left.next(), await right.next()];
  while (!a.done || !b.done) {
    if (b.done || (!a.done && a.value.finishedAtMs <= b.value.finishedAtMs)) {
      yield a.value;
      a = await left.next();
    } else {
      yield b.value;
      b = await right.next();
    }
  }
}

const releaseIds = script(`\nredis.call('ZREM', unpack(ARGV))`, { whenFull: true });

/**
 * Has the fold delete a task type's history and models. Its retained runs' ids stop counting as repeats, so that
 * corrected events can be sent. `appended` is the count that `foldedCount` reaches once it has effect.
 */
export async function forgetTaskType(redis: Redis, key: TaskKey): Promise<{ runs: number; appended: number }> {
  const digests: string[] = [];
  for await (const { event } of retainedRuns(redis, [key])) digests.push(idDigest(event.id));
  // Ids first: the history is the only record of them, and a forget that is cut short can then be repeated.
  const finishedIds = KEYS.finishedIds(taskTypeOf(key).workflow);
  for (let start = 0; start < digests.length; start += PAGE_RUNS) {
    await releaseIds(redis, [finishedIds, ...digests.slice(start, start + PAGE_RUNS)]);
  }
  return { runs: digests.length, appended: await appendNotice(redis, { kind: "forgotten", key }) };
}
