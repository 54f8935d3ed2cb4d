import { LIMITS } from "@runcast/contract";
import type { Redis } from "ioredis";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

const MAX_WAITING_RUNS = 100_000;
/** A paired run is kept only so that a message that is read again gives the same event. */
const MAX_PAIRED_RUNS = 20_000;
const EXPIRED_PER_CALL = 1_000;

export interface HalfToPair {
  runId: string;
  isStart: boolean;
  /** JSON with a `timeMs`, by which the earlier of two repeats is told. */
  text: string;
}

/** `drop` forgets runs with both their halves. */
const DROP = `
local function drop(runs, ids)
  for _, id in ipairs(ids) do
    redis.call('ZREM', runs, id)
    redis.call('HDEL', '${KEYS.lineageHalves}', 'start:' .. id, 'end:' .. id)
  end
  return #ids
end`;

const pairScript = script<[start: string | null, end: string | null, evicted: number]>(`${DROP}
local id, kind, text, now = take(), take(), take(), take()
local function timeOf(half) return tonumber(string.match(half, '"timeMs":(-?%d+)')) end

if not redis.call('ZSCORE', '${KEYS.lineagePaired}', id) then
  local kept = redis.call('HGET', '${KEYS.lineageHalves}', kind .. id)
  if not kept or timeOf(text) < timeOf(kept) then redis.call('HSET', '${KEYS.lineageHalves}', kind .. id, text) end
end
local halves = redis.call('HMGET', '${KEYS.lineageHalves}', 'start:' .. id, 'end:' .. id)
if halves[1] and halves[2] then
  redis.call('ZREM', '${KEYS.lineageWaiting}', id)
  redis.call('ZADD', '${KEYS.lineagePaired}', now, id)
else
  redis.call('ZADD', '${KEYS.lineageWaiting}', now, id)
end

drop('${KEYS.lineagePaired}', redis.call('ZRANGE', '${KEYS.lineagePaired}', 0, -${MAX_PAIRED_RUNS + 1}))
local excess = redis.call('ZRANGE', '${KEYS.lineageWaiting}', 0, -${MAX_WAITING_RUNS + 1})
return {halves[1], halves[2], drop('${KEYS.lineageWaiting}', excess)}`);

/** Stores one half of an OpenLineage run, and gives what is known of both. `evicted` older runs had to make room. */
export async function pairHalf(redis: Redis, { runId, isStart, text }: HalfToPair) {
  const [start, end, evicted] = await pairScript(redis, [
    JSON.stringify(runId),
    isStart ? "start:" : "end:",
    text,
    Date.now(),
  ]);
  return { start, end, evicted };
}

const expireScript = script<number>(
  `${DROP}
local before = take()
local function expire(runs)
  return drop(runs, redis.call('ZRANGE', runs, '-inf', before, 'BYSCORE', 'LIMIT', 0, ${EXPIRED_PER_CALL}))
end
expire('${KEYS.lineagePaired}')
return expire('${KEYS.lineageWaiting}')`,
  { whenFull: true },
);

/** Forgets some of the runs last heard of before a time. Gives how many of them were never paired. */
export function expireHalves(redis: Redis, beforeMs: number): Promise<number> {
  return expireScript(redis, [beforeMs]);
}

const addRunScript = script<null>(`
local key, id, lifetimeMs = take(), take(), take()
if redis.call('SCARD', key) < ${LIMITS.parentsPerEvent} then redis.call('SADD', key, id) end
redis.call('PEXPIRE', key, lifetimeMs)`);

/** Airflow names upstream tasks, not their runs, so the succeeded runs of each job in a DAG run are noted. */
export async function addJobRun(redis: Redis, job: string, runId: string, lifetimeMs: number): Promise<void> {
  await addRunScript(redis, [KEYS.lineageJobRuns(job), runId, lifetimeMs]);
}

export async function jobRuns(redis: Redis, jobs: string[]): Promise<string[]> {
  return jobs.length === 0 ? [] : redis.sunion(jobs.map(KEYS.lineageJobRuns));
}
