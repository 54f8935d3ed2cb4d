import { randomInt } from "node:crypto";
import { promisify } from "node:util";
import { constants, deflateRaw, inflateRawSync } from "node:zlib";
import type { JournalEntry } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import type { Shard } from "./store.ts";
import { readStreams } from "./streams.ts";

/**
 * The stream id of a commit: its sequence number and a random part. A Redis that lost its tail gives out the
 * same numbers again, and the random part tells a replica that they are not the commits it has applied.
 */
export type JournalPosition = string;

export const JOURNAL_START: JournalPosition = "0-0";

/** Few, so that reading them holds up no prediction. */
const COMMITS_PER_READ = 4;

export function sequenceOf(position: JournalPosition): number {
  return Number.parseInt(position, 10);
}

export function positionAfter(position: JournalPosition): JournalPosition {
  return `${sequenceOf(position) + 1}-${randomInt(1, 2 ** 48)}`;
}

/** Entries repeat each other, so this saves most of the journal's memory and traffic. It runs off the fold's thread. */
export function compressEntries(json: string): Promise<Buffer> {
  return promisify(deflateRaw)(json, { level: constants.Z_BEST_SPEED, chunkSize: Math.max(json.length >> 1, 1_024) });
}

export interface StoredCommit {
  after: JournalPosition;
  position: JournalPosition;
  entries(): JournalEntry[];
}

/** The positions of the last commits of some shards of one group. */
export async function journalHeads(shards: Shard[]): Promise<JournalPosition[]> {
  const heads = (await shards[0]?.redis.mget(shards.map(({ keys }) => keys.head))) ?? [];
  return heads.map((head) => head ?? JOURNAL_START);
}

/** The next few commits of some shards of one group. Given a connection of its own, it waits briefly for the first. */
export async function readJournals(
  cursors: { shard: Shard; after: JournalPosition }[],
  blocking?: Connection,
): Promise<StoredCommit[][]> {
  const streams = await readStreams(
    blocking ?? cursors[0]!.shard.redis,
    cursors.map(({ shard, after }) => ({ key: shard.keys.journal, after })),
    { count: COMMITS_PER_READ, waits: blocking !== undefined },
  );
  return streams.map((commits) =>
    commits.map(({ id, values: [after, entries] }) => ({
      position: id,
      after: String(after),
      entries: () => JSON.parse(inflateRawSync(entries!).toString()) as JournalEntry[],
    })),
  );
}
