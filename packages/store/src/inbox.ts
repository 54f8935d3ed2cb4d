import { type Notice, workflowOf } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import { script } from "./script.ts";
import type { Shard, Store } from "./store.ts";
import { readStreams } from "./streams.ts";

/** Notices that were appended together. */
export interface InboxBatch {
  id: string;
  /** Each line is a `Notice` as JSON. */
  lines: Buffer;
}

/** Names notices that were appended: by shard, how many there had been by then. `isFolded` says if they have effect. */
export type Ticket = [shard: number, appended: number][];

const BATCHES_PER_READ = 32;
/** About 2,000 events: enough to keep the fold busy, and little for a new model's notice to wait behind. */
const MAX_INBOX_BYTES = 1024 * 1024;

const append = script<number>("append-notice");

/** Hands the fold a notice other than an event. */
export async function appendNotice(store: Store, notice: Exclude<Notice, { kind: "event" }>): Promise<Ticket> {
  const shard = store.shardOf(workflowOf(notice));
  return [[shard.index, await append(shard, { notice: JSON.stringify(notice) })]];
}

/** False while the fold is behind. Each source asks before it adds a chunk, so the inbox stays near its bound. */
export async function hasInboxRoom({ redis, keys }: Shard): Promise<boolean> {
  return Number(await redis.hget(keys.state, "inboxBytes")) <= MAX_INBOX_BYTES;
}

export async function isFolded({ redis, shards }: Store, ticket: Ticket): Promise<boolean> {
  const latest = new Map(ticket.toSorted(([, a], [, b]) => a - b));
  const folded = await Promise.all([...latest.keys()].map((index) => redis.hget(shards[index]!.keys.state, "folded")));
  return [...latest.values()].every((appended, at) => Number(folded[at]) >= appended);
}

/**
 * The oldest batches of some shards of one group, waiting briefly if there are none. They leave the inbox when the
 * fold commits them.
 */
export async function readInboxes(blocking: Connection, shards: Shard[]): Promise<InboxBatch[][]> {
  const cursors = shards.map(({ keys }) => ({ key: keys.inbox, after: "0" }));
  const streams = await readStreams(blocking, cursors, { count: BATCHES_PER_READ, waits: true });
  return streams.map((entries) => entries.map(({ id, values: [lines] }) => ({ id, lines: lines! })));
}
