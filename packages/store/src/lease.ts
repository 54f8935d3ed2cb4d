import type { Redis } from "ioredis";
import { KEYS } from "./keys.ts";
import { script } from "./script.ts";

/** Short, so that a killed collector is soon replaced. It only saves wasted work: commits are fenced by themselves. */
const LEASE_MS = 3_000;

const hold = script<0 | 1>(
  `
local owner = take()
if (redis.call('GET', '${KEYS.lease}') or owner) ~= owner then return 0 end
redis.call('SET', '${KEYS.lease}', owner, 'PX', take())
return 1`,
  { whenFull: true },
);

/** Takes or renews the right to fold. */
export async function holdLease(redis: Redis, owner: string): Promise<boolean> {
  return (await hold(redis, [owner, LEASE_MS])) === 1;
}

export async function releaseLease(redis: Redis, owner: string): Promise<void> {
  await hold(redis, [owner, 1]);
}
