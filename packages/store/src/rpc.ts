import { groupBy } from "@runcast/model";
import { type Connection, popOldest } from "@runcast/redis";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";
import type { Store } from "./store.ts";
import { BLOCK_MS } from "./streams.ts";

export const MAX_RPC_BACKLOG = 10_000;
const MAX_REPLY_KEY_CHARACTERS = 512;

/** The name of a list that the predictor may write to. */
export type ReplyKey = string & { readonly brand: "ReplyKey" };

export function isReplyKey(name: unknown): name is ReplyKey {
  return typeof name === "string" && name.startsWith(KEYS.replyPrefix) && name.length <= MAX_REPLY_KEY_CHARACTERS;
}

/** The oldest calls, waiting briefly if there are none. */
export function takeCalls(blocking: Connection, maxCalls: number): Promise<string[]> {
  return popOldest(blocking, KEYS.rpc, maxCalls, BLOCK_MS / 1000);
}

export function rpcBacklog({ redis }: Store): Promise<number> {
  return redis.llen(KEYS.rpc);
}

/** Drops the oldest calls beyond the limit. Only needed while no predictor is there to refuse them. */
export async function trimRpcBacklog({ redis }: Store): Promise<void> {
  await redis.ltrim(KEYS.rpc, 0, 2 * MAX_RPC_BACKLOG - 1);
}

const reply = script("send-replies");

/**
 * `via` may be a connection that is about to block. On a cluster each list may be on another node, and so gets a call of
 * its own, on the store's connection.
 */
export async function sendReplies({ redis }: Store, replies: [ReplyKey, string][], via = redis): Promise<void> {
  const lists = [...groupBy(replies, ([list]) => list)];
  const send = (some: typeof lists) =>
    reply(
      { redis: redis.isCluster ? redis : via, spare: redis },
      { maxReplies: 2 * MAX_RPC_BACKLOG },
      {
        keys: some.map(([list]) => list),
        args: some.flatMap(([, own]) => [own.length, ...own.map(([, text]) => text)]),
      },
    );
  await (redis.isCluster ? Promise.all(lists.map((list) => send([list]))) : send(lists));
}
