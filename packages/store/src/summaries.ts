import type { TaskKey } from "@runcast/contract";
import type { ModelSummary } from "@runcast/model";
import type { JournalPosition } from "./journal.ts";
import type { Shard } from "./store.ts";

/** What became of a shard's serving models. It is all that the folds of other shards need to know of it. */
export interface SummaryNews {
  /** Where to ask from next time. Absent while the shard has never had a model. */
  position?: JournalPosition;
  /** These are all of the shard's summaries, and not only those that changed. */
  isWhole: boolean;
  summaries: Map<TaskKey, ModelSummary | undefined>;
}

const PAGE_SUMMARIES = 200;

/** The changes since the last news, or everything if they cannot be told: Redis has lost them, or kept too few. */
export async function readSummaryNews(shard: Shard, last?: Pick<SummaryNews, "position">): Promise<SummaryNews> {
  const { redis, keys } = shard;
  const changes = last ? await redis.xrange(keys.summaryChanges, last.position ?? "-", "+") : [];
  if (last && changes[0]?.[0] === last.position) {
    const changed = new Set(changes.slice(1).flatMap(([, [, tasks = ""]]) => tasks.split("\n")));
    return { position: changes.at(-1)?.[0], isWhole: false, summaries: await readSummaries(shard, [...changed]) };
  }
  // The position comes first. A change that is made during the reading is then read again next time.
  const [latest] = await redis.xrevrange(keys.summaryChanges, "+", "-", "COUNT", 1);
  const summaries = await readSummaries(shard, await redis.hkeys(keys.summaries));
  return { position: latest?.[0], isWhole: true, summaries };
}

async function readSummaries({ redis, keys }: Shard, tasks: string[]): Promise<SummaryNews["summaries"]> {
  const summaries: SummaryNews["summaries"] = new Map();
  for (let from = 0; from < tasks.length; from += PAGE_SUMMARIES) {
    const page = tasks.slice(from, from + PAGE_SUMMARIES) as TaskKey[];
    for (const [at, text] of (await redis.hmget(keys.summaries, ...page)).entries()) {
      summaries.set(page[at]!, text ? (JSON.parse(text) as ModelSummary) : undefined);
    }
  }
  return summaries;
}
