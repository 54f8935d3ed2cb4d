import type { Notice } from "@runcast/model";
import type { Redis } from "ioredis";
import { BLOCK_MS } from "./connection.ts";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

/** Lua: `append(lines)` gives notices their place in the one order, and returns how many there have been. */
export const APPEND_NOTICES = `
local function append(lines)
  local text = table.concat(lines, '\\n')
  redis.call('XADD', '${KEYS.inbox}', '*', 'notices', text)
  redis.call('HINCRBY', '${KEYS.state}', 'inboxBytes', #text)
  return redis.call('HINCRBY', '${KEYS.state}', 'appended', #lines)
end`;

/** Notices that were appended together. */
export interface InboxBatch {
  id: string;
  bytes: number;
  /** Each is a `Notice` as JSON. */
  lines: string[];
}

const append = script<number>(`${APPEND_NOTICES}\nreturn append(ARGV)`, { whenFull: true });

/** Hands the fold a notice other than an event. Returns the count that `foldedCount` reaches once it has effect. */
export function appendNotice(redis: Redis, notice: Exclude<Notice, { kind: "event" }>): Promise<number> {
  return append(redis, [JSON.stringify(notice)]);
}

export async function foldedCount(redis: Redis): Promise<number> {
  return Number(await redis.hget(KEYS.state, "folded"));
}

/** The oldest batches, waiting briefly if there are none. They leave the inbox when the fold commits them. */
export async function readInbox(redis: Redis, maxBatches: number): Promise<InboxBatch[]> {
  const streams = await redis.xread("COUNT", maxBatches, "BLOCK", BLOCK_MS, "STREAMS", KEYS.inbox, "0");
  return (streams?.[0]?.[1] ?? []).map(([id, [, text = ""]]) => ({
    id,
    bytes: Buffer.byteLength(text),
    lines: text.split("\n"),
  }));
}
