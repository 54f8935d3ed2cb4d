import type { Decision } from "@runcast/contract";
import type { Store } from "../store.ts";
import { HOUR_MS, hourText, MAX_SUM_ROWS, parseDecision, parseRow, type SumRow } from "./rows.ts";

/** Small enough that no reply holds up the predictions that share this Redis. */
const PAGE_ITEMS = 250;

export interface Period {
  sinceMs: number;
  untilMs: number;
}

/** The workflows that have decisions, each with the time of its latest, newest first. */
export async function decidedWorkflows(store: Store): Promise<{ workflow: string; latestMs: number }[]> {
  const lists = await store.each(({ redis, keys }) => redis.zrange(keys.decidedWorkflows, "0", "-1", "WITHSCORES"));
  return lists
    .flat()
    .flatMap((workflow, at, all) => (at % 2 === 0 ? [{ workflow, latestMs: Number(all[at + 1]) }] : []))
    .sort((a, b) => b.latestMs - a.latestMs);
}

export async function readDecisions(store: Store, workflow: string, ids: string[]): Promise<Decision[]> {
  if (ids.length === 0) return [];
  const { redis, keys } = store.shardOf(workflow);
  const texts = await redis.hmget(keys.decisions(workflow), ...ids.flatMap(fieldsOf));
  return ids.flatMap((_id, at) => (texts[2 * at] ? parseDecision(texts[2 * at]!, texts[2 * at + 1]) : []));
}

/** A workflow's decisions, newest first. One that is added meanwhile pushes the others on, so some may come twice. */
export async function* decisionPages(store: Store, workflow: string): AsyncGenerator<Decision[]> {
  const { redis, keys } = store.shardOf(workflow);
  for (let first = 0; ; first += PAGE_ITEMS) {
    const ids = await redis.zrevrange(keys.decisionTimes(workflow), first, first + PAGE_ITEMS - 1);
    yield await readDecisions(store, workflow, ids);
    if (ids.length < PAGE_ITEMS) return;
  }
}

/** A workflow's sums for every hour that the period touches, oldest first. */
export async function* sumPages(store: Store, workflow: string, period: Period): AsyncGenerator<SumRow[]> {
  for await (const members of memberPages(store, workflow, period)) yield members.map(parseRow);
}

/** The time from which a workflow's sums are whole, if older ones have had to leave. */
export async function sumsKeptSinceMs(store: Store, workflow: string): Promise<number | undefined> {
  const { redis, keys } = store.shardOf(workflow);
  const [oldestOfFull] = await redis.zrevrange(keys.sums(workflow), MAX_SUM_ROWS - 1, MAX_SUM_ROWS - 1);
  return oldestOfFull === undefined ? undefined : parseRow(oldestOfFull).hourMs + HOUR_MS;
}

/** Deletes the decisions and the sums of some of a workflow's tasks. */
export async function forgetDecisions(
  store: Store,
  workflow: string,
  isMeant: (task: string) => boolean,
): Promise<void> {
  const { redis, keys } = store.shardOf(workflow);
  // All are found first, since deleting some would shift the pages.
  const idPages: string[][] = [];
  for await (const page of decisionPages(store, workflow))
    idPages.push(page.filter(({ task }) => isMeant(task)).map(({ id }) => id));
  for (const ids of idPages.filter((page) => page.length > 0)) {
    await redis.hdel(keys.decisions(workflow), ...ids.flatMap(fieldsOf));
    await redis.zrem(keys.decisionTimes(workflow), ...ids);
  }
  for await (const page of memberPages(store, workflow, { sinceMs: 0, untilMs: Infinity })) {
    const members = page.filter((member) => isMeant(parseRow(member).task));
    if (members.length > 0) await redis.zrem(keys.sums(workflow), ...members);
  }
  if ((await redis.exists(keys.sums(workflow), keys.decisionTimes(workflow))) === 0)
    await redis.zrem(keys.decidedWorkflows, workflow);
}

const fieldsOf = (id: string) => [`decision:${id}`, `resizes:${id}`];

async function* memberPages(store: Store, workflow: string, { sinceMs, untilMs }: Period): AsyncGenerator<string[]> {
  const { redis, keys } = store.shardOf(workflow);
  const end = untilMs === Infinity ? "+" : `(${hourText(untilMs + HOUR_MS - 1)}`;
  for (let start = `[${hourText(sinceMs)}`; ; ) {
    const members = await redis.zrangebylex(keys.sums(workflow), start, end, "LIMIT", 0, PAGE_ITEMS);
    yield members;
    if (members.length < PAGE_ITEMS) return;
    // Past the last row's name, whatever its numbers have become.
    const last = members.at(-1)!;
    start = `(${last.slice(0, last.lastIndexOf("\t"))}\n`;
  }
}
