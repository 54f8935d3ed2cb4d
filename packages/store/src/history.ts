import type { TaskKey } from "@runcast/contract";
import { MAX_TRAINING_RUNS, type Run } from "@runcast/model";
import type { Redis } from "ioredis";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

export type HistoryKind = "succeeded" | "unsuccessful";

/** Kept apart, so that a storm of failures displaces no sample. */
export const HISTORIES = {
  succeeded: { key: KEYS.succeededRuns, maxRuns: MAX_TRAINING_RUNS },
  unsuccessful: { key: KEYS.unsuccessfulRuns, maxRuns: 2_000 },
} as const;

/** A member starts with its arrival number. Redis orders equal scores by member, and so ties by arrival. */
export const ARRIVAL_DIGITS = 14;

/** Small enough that no reply holds up the predictions that share this Redis. */
export const PAGE_RUNS = 250;

// A page continues from the last member, not from a rank, since runs arrive and leave in between.
const page = script<string[]>(
  `
local history, last, count = take(), take(), take()
local first = (redis.call('ZRANK', history, last) or -1) + 1
return redis.call('ZRANGE', history, first, first + count - 1)`,
  { whenFull: true },
);

/** A task type's retained runs, oldest first. */
export async function* readHistory(
  redis: Redis,
  key: TaskKey,
  kind: HistoryKind,
  pageRuns = PAGE_RUNS,
): AsyncGenerator<Run> {
  let members: string[] = [];
  do {
    members = await page(redis, [HISTORIES[kind].key(key), members.at(-1) ?? "", pageRuns]);
    yield* members.map(runOf);
  } while (members.length === pageRuns);
}

/** The newest `count` runs, oldest first. */
export async function latestRuns(redis: Redis, key: TaskKey, kind: HistoryKind, count: number): Promise<Run[]> {
  return (await redis.zrange(HISTORIES[kind].key(key), -count, "-1")).map(runOf);
}

function runOf(member: string): Run {
  return JSON.parse(member.slice(ARRIVAL_DIGITS)) as Run;
}
