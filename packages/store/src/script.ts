import { createHash } from "node:crypto";
import type { Redis } from "ioredis";
import { KEYS, STORE_FORMAT } from "./keys.ts";

export type ScriptArgument = string | number | Buffer;

export interface ScriptOptions {
  /** Runs even when Redis is at its memory limit. Otherwise it is refused whole, before any write. */
  whenFull?: boolean;
}

/** In a rolling upgrade, an older service must leave newer data alone. */
const FORMAT_GUARD = `
local format = tonumber(redis.call('HGET', '${KEYS.state}', 'format'))
if not format then
  redis.call('HSET', '${KEYS.state}', 'format', ${STORE_FORMAT})
elseif format > ${STORE_FORMAT} then
  return redis.error_reply('ERR the data has format ' .. format .. ', from a newer Runcast')
end`;

/** `take()` gives the script's arguments one by one. */
const ARGUMENT_READER = `
local taken = 0
local function take()
  taken = taken + 1
  return ARGV[taken]
end`;

/** One atomic change of state, in Lua. */
export function script<Reply>(body: string, { whenFull }: ScriptOptions = {}) {
  const lua = `#!lua${whenFull ? " flags=allow-oom" : ""}${FORMAT_GUARD}${ARGUMENT_READER}${body}`;
  const sha = createHash("sha1").update(lua).digest("hex");
  return async (redis: Redis, args: ScriptArgument[]): Promise<Reply> => {
    try {
      return (await redis.call("EVALSHA", [sha, 0, ...args])) as Reply;
    } catch (error) {
      if (!(error instanceof Error && error.message.startsWith("NOSCRIPT"))) throw error;
      return (await redis.call("EVAL", [lua, 0, ...args])) as Reply;
    }
  };
}
