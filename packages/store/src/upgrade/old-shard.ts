import type { Notice } from "@runcast/model";
import type { Connection } from "@runcast/redis";
import { readCheckpoint } from "../checkpoint.ts";
import { JOURNAL_START, readJournals, sequenceOf } from "../journal.ts";
import type { Shard } from "../store.ts";
import { type OldEntry, type OldWorkflow, readOldState } from "./old-state.ts";

/** What an earlier release kept for a shard's workflows, besides their histories, ids and models. */
export interface OldShard {
  workflows: Map<string, OldWorkflow>;
  /** The inbox. */
  notices: Notice[];
  /** Sources' positions that the shard does not hold yet. */
  positions: Record<string, string>;
  lastCommit: number;
}

const PAGE_ENTRIES = 250;

/** Format 2 has today's keys, and today's checkpoint pages and journal commits with other things in them. */
export async function readFormat2(shard: Shard): Promise<OldShard> {
  const checkpoint = await readCheckpoint(shard);
  const entries: OldEntry[][] = [];
  let after = checkpoint?.position ?? JOURNAL_START;
  for (let commits; (commits = (await readJournals([{ shard, after }]))[0]!).length > 0; ) {
    for (const commit of commits) entries.push(commit.entries() as OldEntry[]);
    after = commits.at(-1)!.position;
  }
  return {
    workflows: readOldState(checkpoint?.chunks ?? [], entries.flat()),
    notices: await readInbox(shard.redis, shard.keys.inbox),
    positions: {},
    lastCommit: sequenceOf(after),
  };
}

export async function readInbox(redis: Connection, key: string): Promise<Notice[]> {
  return (await readStream(redis, key)).flatMap((text) => text.split("\n")).map((line) => JSON.parse(line) as Notice);
}

/** The last field of each entry after an id. */
export async function readStream(redis: Connection, key: string, after = "0-0"): Promise<string[]> {
  const texts: string[] = [];
  for (let cursor = after; ; ) {
    const entries = await redis.xrange(key, `(${cursor}`, "+", "COUNT", PAGE_ENTRIES);
    if (entries.length === 0) return texts;
    texts.push(...entries.map(([, fields]) => fields.at(-1)!));
    cursor = entries.at(-1)![0];
  }
}
