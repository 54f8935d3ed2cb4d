import { hash } from "node:crypto";
import { type TaskEvent, taskKey } from "@runcast/contract";
import type { Redis } from "ioredis";
import { APPEND_NOTICES } from "./inbox.ts";
import { KEYS } from "./keys.ts";
import { type ScriptArgument, script } from "./script.ts";

export interface AdmissionLimits {
  idsPerWorkflow: number;
  maxTaskTypes: number;
}

export interface Candidate {
  event: TaskEvent;
  /** The event as JSON. */
  text: string;
  /** Already in the totals, so a repeat is not counted as a duplicate. */
  counted?: boolean;
}

/** Moves a source's position together with its events, provided that it still stands at `from`. */
export interface Advance {
  source: string;
  from: number;
  to: number;
}

const VERDICTS = ["accepted", "duplicate", "too-old", "too-many-types"] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Admission =
  | { outcome: "stored"; verdicts: Verdict[]; appended: number }
  /** The fold is behind. Nothing was written. */
  | { outcome: "busy" }
  /** Redis lost its tail, or another collector got there first. Nothing was written. */
  | { outcome: "misplaced" };

/** About 10,000 events: enough to keep the fold busy, and little for a new model's notice to wait behind. */
const MAX_INBOX_BYTES = 4 * 1024 * 1024;
const STARTED_IDS_PER_WORKFLOW = 100_000;

const admitScript = script<[Admission["outcome"], number, number[]]>(`${APPEND_NOTICES}
local source, from, to, now = take(), take(), take(), take()
local idsPerWorkflow, maxTaskTypes = tonumber(take()), tonumber(take())
if source ~= '' and (redis.call('HGET', '${KEYS.positions}', source) or '0') ~= from then return {'misplaced'} end
if tonumber(redis.call('HGET', '${KEYS.state}', 'inboxBytes') or 0) > ${MAX_INBOX_BYTES} then return {'busy'} end

local horizons, hasStarts, knownTypes = {}, {}, {}
local function hasRoomFor(key)
  if knownTypes[key] == nil then
    knownTypes[key] = redis.call('SISMEMBER', '${KEYS.taskTypes}', key) == 1
      or (redis.call('SCARD', '${KEYS.taskTypes}') < maxTaskTypes and redis.call('SADD', '${KEYS.taskTypes}', key) == 1)
  end
  return knownTypes[key]
end

local function judge(finished, started, key, id, time, isStart)
  if horizons[finished] == nil then
    horizons[finished] = tonumber(redis.call('HGET', '${KEYS.horizons}', finished)) or -math.huge
    hasStarts[started] = redis.call('EXISTS', started) == 1
  end
  if redis.call('ZSCORE', finished, id) then return 1 end
  if tonumber(time) <= horizons[finished] then return 2 end
  if not hasRoomFor(key) then return 3 end
  if isStart then
    hasStarts[started] = true
    return 1 - redis.call('ZADD', started, 'NX', time, id)
  end
  redis.call('ZADD', finished, time, id)
  if hasStarts[started] then redis.call('ZREM', started, id) end
  return 0
end

local verdicts, notices, duplicates = {}, {}, 0
while taken < #ARGV do
  local verdict = judge(take(), take(), take(), take(), take(), take() == '1')
  local counted, notice = take() == '1', take()
  verdicts[#verdicts + 1] = verdict
  if verdict == 0 then notices[#notices + 1] = notice end
  if verdict == 1 and not counted then duplicates = duplicates + 1 end
end

for finished, horizon in pairs(horizons) do
  local excess = redis.call('ZCARD', finished) - idsPerWorkflow
  if excess > 0 then
    local newestLetGo = redis.call('ZRANGE', finished, excess - 1, excess - 1, 'WITHSCORES')[2]
    redis.call('ZREMRANGEBYRANK', finished, 0, excess - 1)
    redis.call('HSET', '${KEYS.horizons}', finished, newestLetGo)
  end
end
for started, any in pairs(hasStarts) do
  if any then redis.call('ZREMRANGEBYRANK', started, 0, -${STARTED_IDS_PER_WORKFLOW + 1}) end
end

if source ~= '' then redis.call('HSET', '${KEYS.positions}', source, to) end
if duplicates > 0 then redis.call('HINCRBY', '${KEYS.state}', 'duplicates', duplicates) end
if #notices == 0 then return {'stored', tonumber(redis.call('HGET', '${KEYS.state}', 'appended') or 0), verdicts} end
redis.call('HINCRBY', '${KEYS.state}', 'accepted', #notices)
redis.call('HSET', '${KEYS.state}', 'lastEventAtMs', now)
return {'stored', append(notices), verdicts}`);

/** In one atomic step: drops repeats, appends the rest to the inbox, and records how far their source has been read. */
export async function admit(
  redis: Redis,
  candidates: Candidate[],
  { idsPerWorkflow, maxTaskTypes }: AdmissionLimits,
  advance: Advance = { source: "", from: 0, to: 0 },
): Promise<Admission> {
  const nowMs = Date.now();
  const args: ScriptArgument[] = [advance.source, advance.from, advance.to, nowMs, idsPerWorkflow, maxTaskTypes];
  for (const { event, text, counted } of candidates) {
    args.push(
      KEYS.finishedIds(event.workflow),
      KEYS.startedIds(event.workflow),
      taskKey(event),
      idDigest(event.id),
      ageMarkMs(event, nowMs),
      event.status === "running" ? 1 : 0,
      counted ? 1 : 0,
      `{"kind":"event","receivedAtMs":${nowMs},"event":${text}}`,
    );
  }
  const [outcome, appended, codes] = await admitScript(redis, args);
  if (outcome !== "stored") return { outcome };
  return { outcome, appended, verdicts: codes.map((code) => VERDICTS[code]!) };
}

/** Where each source has been stored up to; zero for one that Redis does not know. */
export async function storedPositions(redis: Redis, sources: string[]): Promise<number[]> {
  return sources.length === 0 ? [] : (await redis.hmget(KEYS.positions, ...sources)).map(Number);
}

export async function forgetPosition(redis: Redis, source: string): Promise<void> {
  await redis.hdel(KEYS.positions, source);
}

/** 84 bits, which fit Redis's 16-byte allocation. Among a million ids, a new one collides once in 10^19. */
export function idDigest(id: string): string {
  return hash("sha256", Buffer.from(id, "utf16le"), "base64").slice(0, 14);
}

/** When the run ended, or else began. Never in the future, or a wrong clock could push the horizon past live events. */
function ageMarkMs({ finishedAt, startedAt, durationSeconds = 0 }: TaskEvent, nowMs: number): number {
  if (finishedAt) return Math.min(Date.parse(finishedAt), nowMs);
  return startedAt ? Math.min(Date.parse(startedAt) + durationSeconds * 1000, nowMs) : nowMs;
}
