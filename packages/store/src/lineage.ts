import { LIMITS } from "@runcast/contract";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

// All of this is in the first shard. A half is stored before its source's position moves there, so Redis cannot lose
// the one and keep the other.

/** Few enough that no call holds up the predictions that share Redis. */
const NOTES_PER_WRITE = 500;
const SETS_PER_READ = 20;

const pair = script<[lines: string, evicted: number]>("pair-lineage");
const expire = script<number>("expire-lineage");
const addNotes = script("add-lineage-notes");

/** Stores a start or an end, and gives all that the run id has, oldest arrival first. `evicted` older runs made room. */
export async function addHalf({ home }: Store, runId: string, half: string) {
  const [lines, evicted] = await pair(home, { id: JSON.stringify(runId), half, nowMs: Date.now() });
  return { halves: lines.split("\n"), evicted };
}

export async function storedHalves({ home }: Store, runId: string): Promise<string[]> {
  return (await home.redis.hget(home.keys.lineageHalves, `halves:${JSON.stringify(runId)}`))?.split("\n") ?? [];
}

/** Forgets some of the runs last heard of before a time. Gives how many of them were never paired. */
export function expireHalves({ home }: Store, beforeMs: number): Promise<number> {
  return expire(home, { beforeMs });
}

export async function addLineageNotes({ home }: Store, notes: [name: string, text: string][], lifetimeMs: number) {
  for (let from = 0; from < notes.length; from += NOTES_PER_WRITE) {
    const some = notes.slice(from, from + NOTES_PER_WRITE);
    const rest = { keys: some.map(([name]) => home.keys.lineageNotes(name)), args: some.map(([, text]) => text) };
    await addNotes(home, { maxTexts: LIMITS.parentsPerEvent, lifetimeMs }, rest);
  }
}

/** It stops at the most parents that an event may have, however many names are given. */
export async function lineageNotes({ home }: Store, names: string[]): Promise<string[]> {
  let texts: string[] = [];
  for (let from = 0; from < names.length && texts.length < LIMITS.parentsPerEvent; from += SETS_PER_READ) {
    texts = texts.concat(await home.redis.sunion(names.slice(from, from + SETS_PER_READ).map(home.keys.lineageNotes)));
  }
  return texts;
}

/** Holding the same thing again moves its time. */
export async function holdUntil({ home }: Store, held: string, dueMs: number): Promise<void> {
  await home.redis.zadd(home.keys.lineageHeld, dueMs, held);
}

/** Hands over what is due, and forgets it only once `release` has succeeded. */
export async function releaseDue({ home }: Store, nowMs: number, release: (held: string) => Promise<void>) {
  const due = await home.redis.zrangebyscore(home.keys.lineageHeld, "-inf", nowMs);
  for (const held of due) await release(held);
  if (due.length > 0) await home.redis.zremrangebyscore(home.keys.lineageHeld, "-inf", nowMs);
}
