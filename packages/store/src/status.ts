import { sum } from "@runcast/model";
import { serverFacts } from "./connection.ts";
import { KEYS } from "./keys.ts";
import { isWaitTrainingPending } from "./queues/training.ts";
import { type Reject, type RejectGroup, readRejects } from "./rejects.ts";
import { rpcBacklog } from "./rpc.ts";
import { script } from "./script.ts";
import type { Shard, Store } from "./store.ts";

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
  /** Events that were stored, but could not be learned. They count as rejected. */
  setAside: number;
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

const addGap = script("add-gap");
const setLag = script("set-consumer-lag");
const readCounts = script<number[]>("read-counts");

/** False if it was listed already, as it is when a refill has to be tried again. */
export async function recordGap(store: Store, gap: Omit<Gap, "at">): Promise<boolean> {
  if ((await readGaps(store)).some(({ source, detail }) => source === gap.source && detail === gap.detail))
    return false;
  await addGap(
    { redis: store.redis },
    { gaps: KEYS.gaps, gap: JSON.stringify({ at: new Date().toISOString(), ...gap }) },
  );
  return true;
}

export async function recordConsumerLag(store: Store, lagBySource: [string, number][]): Promise<void> {
  await setLag(store.home, {}, { args: lagBySource.flat() });
}

export async function readStatus(store: Store): Promise<Status> {
  // Events move from Kafka to the shards. Read in that order, none can be missed in both.
  const lags = await store.redis.hvals(store.home.keys.consumerLag);
  const [shards, backlog, servers, rejects, gaps, areWaitsPending] = await Promise.all([
    store.each(countsOf),
    rpcBacklog(store),
    serverFacts(store.redis, "memory"),
    store.redis.lrange(KEYS.rejects, 0, -1),
    readGaps(store),
    isWaitTrainingPending(store),
  ]);
  const total = (name: keyof (typeof shards)[number]) => sum(shards.map((counts) => counts[name]!));
  const lastEventAtMs = Math.max(...shards.map((counts) => counts.lastEventAtMs!));
  const consumerLag = sum(lags.map((lag) => Number.parseInt(lag, 10)));
  return {
    settled: total("foldLag") + consumerLag + total("pending") + total("active") === 0 && !areWaitsPending,
    events: { accepted: total("accepted"), duplicates: total("duplicates"), rejected: total("rejected") },
    setAside: total("setAside"),
    lastEventAt: lastEventAtMs ? new Date(lastEventAtMs).toISOString() : undefined,
    taskTypes: total("taskTypes"),
    foldLag: total("foldLag"),
    consumerLag,
    training: { pending: total("pending"), active: total("active") },
    rpcBacklog: backlog,
    redisMemoryBytes: sum(servers.map((facts) => Number(facts.get("used_memory")))),
    ...readRejects(rejects),
    gaps,
  };
}

async function countsOf(shard: Shard) {
  const [accepted, duplicates, rejected, foldLag, lastEventAtMs, taskTypes, pending, active, setAside] =
    await readCounts(shard);
  return { accepted, duplicates, rejected, foldLag, lastEventAtMs, taskTypes, pending, active, setAside };
}

async function readGaps({ redis }: Store): Promise<Gap[]> {
  return (await redis.lrange(KEYS.gaps, 0, -1)).map((text) => JSON.parse(text) as Gap);
}
