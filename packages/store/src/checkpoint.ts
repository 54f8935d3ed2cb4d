import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { constants, gunzip, gzipSync } from "node:zlib";
import { JOURNAL_START, type JournalPosition } from "./journal.ts";
import { script } from "./script.ts";
import type { Shard } from "./store.ts";

export interface Checkpoint {
  position: JournalPosition;
  chunks: Iterable<string>;
}

/** Small enough that no page holds up the predictions that share this Redis. */
const PAGE_BYTES = 256 * 1024;

export const addDraftPage = script("add-draft-page");
const adopt = script("adopt-checkpoint");

/** Writes a snapshot page by page, then swaps it in, unless the journal has moved on meanwhile. */
export async function writeCheckpoint(shard: Shard, { position, chunks }: Checkpoint): Promise<void> {
  await adopt(shard, { position, ...(await writeDraft(shard, chunks)) });
}

/** The pages together are one gzip stream, with a chunk on each line. */
export async function writeDraft(shard: Shard, chunks: Iterable<string>) {
  const draft = shard.keys.draft(randomUUID());
  let pages = 0;
  let bytes = 0;
  for (const text of joinedUpTo(PAGE_BYTES, chunks)) {
    const packed = gzipSync(text, { level: constants.Z_BEST_SPEED });
    for (let from = 0; from < packed.length; from += PAGE_BYTES) {
      await addDraftPage(shard, { draft, page: packed.subarray(from, from + PAGE_BYTES) });
      pages += 1;
    }
    bytes += text.length;
  }
  return { draft, pages, bytes };
}

export async function readCheckpoint({ redis, keys }: Shard): Promise<Checkpoint | undefined> {
  const currentPosition = async () => (await redis.hget(keys.state, "checkpoint")) ?? JOURNAL_START;
  for (;;) {
    const position = await currentPosition();
    if (position === JOURNAL_START) return undefined;
    const pages: Buffer[] = [];
    for (let page; (page = await redis.lindexBuffer(keys.checkpoint, pages.length)); ) pages.push(page);
    if ((await currentPosition()) !== position) continue;
    return { position, chunks: linesOf(await promisify(gunzip)(Buffer.concat(pages))) };
  }
}

function* joinedUpTo(characters: number, chunks: Iterable<string>): Generator<string> {
  let text = "";
  for (const chunk of chunks) {
    if (text.length > characters) {
      yield text;
      text = "";
    }
    text += `${chunk}\n`;
  }
  yield text;
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let from = 0, to; (to = bytes.indexOf("\n", from)) >= 0; from = to + 1) yield bytes.toString("utf8", from, to);
}
