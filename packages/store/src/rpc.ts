import type { Redis } from "ioredis";
import { BLOCK_MS } from "./connection.ts";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

export const MAX_RPC_BACKLOG = 10_000;
const REPLY_TTL_SECONDS = 60;
const MAX_REPLY_KEY_CHARACTERS = 512;

/** The name of a list that the predictor may write to. */
export type ReplyKey = string & { readonly brand: "ReplyKey" };

export function isReplyKey(name: unknown): name is ReplyKey {
  return typeof name === "string" && name.startsWith(KEYS.replyPrefix) && name.length <= MAX_REPLY_KEY_CHARACTERS;
}

/** The oldest calls, waiting briefly if there are none. */
export async function takeCalls(blocking: Redis, maxCalls: number): Promise<string[]> {
  const popped = await blocking.blmpop(BLOCK_MS / 1000, 1, KEYS.rpc, "RIGHT", "COUNT", maxCalls);
  return popped?.[1] ?? [];
}

export function rpcBacklog(redis: Redis): Promise<number> {
  return redis.llen(KEYS.rpc);
}

/** Drops the oldest calls beyond the limit. Only needed while no predictor is there to refuse them. */
export async function trimRpcBacklog(redis: Redis): Promise<void> {
  await redis.ltrim(KEYS.rpc, 0, 2 * MAX_RPC_BACKLOG - 1);
}

// A key of the wrong type spoils only its own reply, and a list that nobody reads neither grows nor stays for ever.
const reply = script(
  `
while taken < #ARGV do
  local list = take()
  local length = redis.pcall('LPUSH', list, take())
  if type(length) == 'number' then
    redis.call('EXPIRE', list, ${REPLY_TTL_SECONDS})
    if length > ${2 * MAX_RPC_BACKLOG} then redis.call('RPOP', list) end
  end
end`,
  { whenFull: true },
);

export async function sendReplies(redis: Redis, replies: [ReplyKey, string][]): Promise<void> {
  await reply(redis, replies.flat());
}
