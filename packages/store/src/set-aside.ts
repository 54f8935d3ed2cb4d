import type { TaskEvent } from "@runcast/contract";
import { idMemberOf } from "./admission.ts";
import type { Shard, Store } from "./store.ts";

const PAGE_EVENTS = 16;

/**
 * The commit's step for an event that could not be learned. The event is kept as it came, and its id stops counting as a
 * repeat, so that it can be sent again once the fault is mended.
 */
export function setAsideEffect({ keys }: Shard, event: TaskEvent) {
  const { ids, member } = idMemberOf(event);
  return { name: "setAside", keys: [keys[ids](event.workflow)], args: [member, JSON.stringify(event)] };
}

/** The events that are set aside, as event lines, and each shard's oldest first. */
export async function* setAsideLines({ redis, shards }: Store): AsyncGenerator<string> {
  for (const { keys } of shards) {
    for (let from = 0, page; (page = await redis.lrange(keys.setAside, from, from + PAGE_EVENTS - 1)).length > 0; ) {
      yield `${page.join("\n")}\n`;
      from += page.length;
    }
  }
}
