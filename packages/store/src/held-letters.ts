// Dead letters that the rejected topic would not take wait here. They are in a shard, and so are lost only together
// with that shard's Kafka positions, which has their messages read and rejected again.
import { script } from "./script.ts";
import type { Store } from "./store.ts";

export const MAX_HELD_LETTER_BYTES = 32 * 1024 * 1024;

const hold = script<0 | 1>("hold-letters");
const release = script("release-letters");

/** False if there is no room. */
export async function holdLetters({ home }: Store, letters: string): Promise<boolean> {
  return (await hold(home, { letters, maxBytes: MAX_HELD_LETTER_BYTES })) === 1;
}

export function oldestHeldLetters({ redis, home }: Store): Promise<string | null> {
  return redis.lindex(home.keys.heldLetters, 0);
}

export async function releaseLetters({ home }: Store, letters: string): Promise<void> {
  await release(home, { letters });
}
