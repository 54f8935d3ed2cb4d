import type { Redis } from "ioredis";
import { serverFacts } from "./connection.ts";
import { KEYS } from "./keys.ts";
import { type Reject, type RejectGroup, readRejects } from "./rejects.ts";
import { script } from "./script.ts";

/** Events that neither Redis nor their source still has. Only a backup can bring them back. */
export interface Gap {
  at: string;
  source: string;
  detail: string;
}

export interface Status {
  /** Nothing is waiting to be read, folded or trained. */
  settled: boolean;
  events: { accepted: number; duplicates: number; rejected: number };
  lastEventAt?: string;
  taskTypes: number;
  /** Notices stored and not yet folded. */
  foldLag: number;
  /** Kafka messages not yet stored, as the collectors last saw it. */
  consumerLag: number;
  training: { pending: number; active: number };
  rpcBacklog: number;
  redisMemoryBytes: number;
  recentRejects: Reject[];
  rejectGroups: RejectGroup[];
  gaps: Gap[];
}

const KEPT_REPORTS = 100;
const LAG_TTL_SECONDS = 60;

const pushReports = script(
  `
local list, total, count = take(), take(), take()
redis.call('HINCRBY', '${KEYS.state}', total, count)
redis.call('LPUSH', list, unpack(ARGV, taken + 1))
redis.call('LTRIM', list, 0, ${KEPT_REPORTS - 1})`,
  { whenFull: true },
);

/** False if it was listed already, as it is when a refill has to be tried again. */
export async function recordGap(redis: Redis, gap: Omit<Gap, "at">): Promise<boolean> {
  const listed = (await redis.lrange(KEYS.gaps, 0, -1)).map((text) => JSON.parse(text) as Gap);
  if (listed.some(({ source, detail }) => source === gap.source && detail === gap.detail)) return false;
  await pushReports(redis, [KEYS.gaps, "gaps", 1, JSON.stringify({ at: new Date().toISOString(), ...gap })]);
  return true;
}

// Values are "LAG SECONDS", so that a partition which nobody reads any more drops out.
const setLag = script(
  `
local now = redis.call('TIME')[1]
while taken < #ARGV do redis.call('HSET', '${KEYS.consumerLag}', take(), take() .. ' ' .. now) end
local lags = redis.call('HGETALL', '${KEYS.consumerLag}')
for at = 1, #lags, 2 do
  local age = now - string.match(lags[at + 1], '%d+$')
  if age > ${LAG_TTL_SECONDS} then redis.call('HDEL', '${KEYS.consumerLag}', lags[at]) end
end
redis.call('EXPIRE', '${KEYS.consumerLag}', ${LAG_TTL_SECONDS})`,
  { whenFull: true },
);

export async function recordConsumerLag(redis: Redis, lagBySource: [string, number][]): Promise<void> {
  await setLag(redis, lagBySource.flat());
}

type Counts = [(string | null)[], string[], number, number, number, number, string[], string[]];

// One script, because work moves between the inbox and the trainer, and separate reads could miss it in both.
const readCounts = script<Counts>(
  `
return {
  redis.call('HMGET', '${KEYS.state}', 'accepted', 'duplicates', 'rejected', 'appended', 'folded', 'lastEventAtMs'),
  redis.call('HVALS', '${KEYS.consumerLag}'),
  redis.call('HLEN', '${KEYS.pendingTraining}'),
  redis.call('HLEN', '${KEYS.activeTraining}'),
  redis.call('SCARD', '${KEYS.taskTypes}'),
  redis.call('LLEN', '${KEYS.rpc}'),
  redis.call('LRANGE', '${KEYS.rejects}', 0, -1),
  redis.call('LRANGE', '${KEYS.gaps}', 0, -1),
}`,
  { whenFull: true },
);

export async function readStatus(redis: Redis): Promise<Status> {
  const [counts, facts] = await Promise.all([readCounts(redis, []), serverFacts(redis)]);
  const [totals, lags, pending, active, taskTypes, rpcBacklog, rejects, gaps] = counts;
  const [accepted = 0, duplicates = 0, rejected = 0, appended = 0, folded = 0, lastEventAtMs] = totals.map(Number);
  const foldLag = appended - folded;
  const consumerLag = lags.reduce((sum, lag) => sum + Number.parseInt(lag, 10), 0);
  return {
    settled: foldLag + consumerLag + pending + active === 0,
    events: { accepted, duplicates, rejected },
    lastEventAt: lastEventAtMs ? new Date(lastEventAtMs).toISOString() : undefined,
    taskTypes,
    foldLag,
    consumerLag,
    training: { pending, active },
    rpcBacklog,
    redisMemoryBytes: Number(facts.get("used_memory")),
    ...readRejects(rejects),
    gaps: gaps.map((text) => JSON.parse(text) as Gap),
  };
}
