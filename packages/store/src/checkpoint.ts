import type { Redis } from "ioredis";
import { JOURNAL_START, type JournalPosition } from "./journal.ts";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

export interface Checkpoint {
  position: JournalPosition;
  chunks: string[];
}

const MIN_JOURNAL_BYTES = 4 * 1024 * 1024;
const PAGE_CHARACTERS = 256 * 1024;
const DRAFT_SECONDS = 120;

/** Due once the journal has grown by twice the last checkpoint's size, which keeps the cost per event constant. */
export async function isCheckpointDue(redis: Redis): Promise<boolean> {
  const [journalBytes, checkpointBytes] = await redis.hmget(KEYS.state, "journalBytes", "checkpointBytes");
  return Number(journalBytes) > Math.max(MIN_JOURNAL_BYTES, 2 * Number(checkpointBytes));
}

const addPage = script(`
local draft = take()
redis.call('RPUSH', draft, take())
redis.call('EXPIRE', draft, ${DRAFT_SECONDS})`);

// The journal is kept back to the previous checkpoint, so a replica that is slightly behind need not start over.
const adopt = script(`
local draft, position, pages, bytes = take(), take(), tonumber(take()), take()
if redis.call('HGET', '${KEYS.state}', 'journal') ~= position or redis.call('LLEN', draft) ~= pages then
  return redis.call('UNLINK', draft)
end
redis.call('UNLINK', '${KEYS.checkpoint}')
redis.call('RENAME', draft, '${KEYS.checkpoint}')
redis.call('PERSIST', '${KEYS.checkpoint}')
redis.call('XTRIM', '${KEYS.journal}', 'MINID', redis.call('HGET', '${KEYS.state}', 'checkpoint') or 0)
redis.call('HSET', '${KEYS.state}', 'checkpoint', position, 'checkpointBytes', bytes, 'journalBytes', 0)`);

/** Writes a snapshot page by page, then swaps it in, unless the journal has moved on meanwhile. */
export async function writeCheckpoint(redis: Redis, position: JournalPosition, chunks: Iterable<string>) {
  const draft = KEYS.checkpointDraft(position);
  await redis.unlink(draft);
  let pages = 0;
  let bytes = 0;
  for (const page of paginate(chunks)) {
    await addPage(redis, [draft, page]);
    pages += 1;
    bytes += page.length;
  }
  await adopt(redis, [draft, position, pages, bytes]);
}

export async function readCheckpoint(redis: Redis): Promise<Checkpoint | undefined> {
  const currentPosition = async () => (await redis.hget(KEYS.state, "checkpoint")) ?? JOURNAL_START;
  for (;;) {
    const position = await currentPosition();
    if (position === JOURNAL_START) return undefined;
    const pages: string[][] = [];
    for (let page; (page = await redis.lindex(KEYS.checkpoint, pages.length)); )
      pages.push(JSON.parse(page) as string[]);
    if ((await currentPosition()) === position) return { position, chunks: pages.flat() };
  }
}

function* paginate(chunks: Iterable<string>): Generator<string> {
  let page: string[] = [];
  let characters = 0;
  for (const chunk of chunks) {
    if (characters > PAGE_CHARACTERS) {
      yield JSON.stringify(page);
      page = [];
      characters = 0;
    }
    page.push(chunk);
    characters += chunk.length;
  }
  yield JSON.stringify(page);
}
