import type { TaskEvent, TaskKey } from "@runcast/contract";
import { MAX_TRAINING_RUNS, type Run, type TrainingResult } from "@runcast/model";
import {
  byPlace,
  isPack,
  type Member,
  membersIn,
  type Place,
  packOf,
  parseRun,
  runsIn,
  type StoredRun,
} from "./history-members.ts";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

/** The two are kept apart, so that a storm of failures displaces no sample. */
export const MAX_RUNS = { succeeded: MAX_TRAINING_RUNS, unsuccessful: 2_000 };
export type HistoryKind = keyof typeof MAX_RUNS;
export const HISTORY_KINDS = Object.keys(MAX_RUNS) as HistoryKind[];

/** Small enough that no reply holds up the predictions that share this Redis. */
export const PAGE_RUNS = 250;
const PAGE_BYTES = 256 * 1024;
const LATEST_BYTES = 4 * 1024 * 1024;
/** Larger packs would save little more, and an export holds one of every history. */
const PACK_RUNS = 32;

const readScript = script<[wasFound: 0 | 1, hasMore: 0 | 1, Buffer[]]>("read-history", "bytes");
const packScript = script("pack-runs");

export function kindOf({ status }: TaskEvent): HistoryKind {
  return status === "succeeded" ? "succeeded" : "unsuccessful";
}

export function isFullPack(loose: Member[]): boolean {
  return loose.length >= PACK_RUNS || loose.reduce((sum, { bytes }) => sum + bytes.length, 0) >= PAGE_BYTES;
}

/** A task type's retained runs, oldest first. */
export async function readHistory(store: Store, key: TaskKey, kind: HistoryKind): Promise<Run[]> {
  const runs: Run[] = [];
  for await (const page of readStoredRuns(store, key, kind)) runs.push(...page.map(parseRun));
  return runs;
}

/** The same, unparsed and some at a time. */
export async function* readStoredRuns(
  store: Store,
  key: TaskKey,
  kind: HistoryKind,
  pageRuns = PAGE_RUNS,
): AsyncGenerator<StoredRun[]> {
  let given: Place | undefined;
  // A run that came late can lie between two runs of a pack, so a pack's runs wait until the members have passed them.
  let waiting: StoredRun[] = [];
  function* giveUpTo(limit?: Place): Generator<StoredRun> {
    while (waiting[0] && (!limit || byPlace(waiting[0], limit) <= 0)) {
      const run = waiting.shift()!;
      if (given && byPlace(run, given) <= 0) continue;
      given = run;
      yield run;
    }
  }
  for await (const { isFirst, members } of pagesOf(store, key, kind, pageRuns)) {
    if (isFirst) waiting = [];
    for (const runs of members.map(runsIn)) {
      waiting = waiting.concat(runs).sort(byPlace);
      yield [...giveUpTo(runs[0])];
    }
  }
  yield [...giveUpTo()];
}

/**
 * The newest `count` runs, oldest first. Of very large runs it gives fewer. Runs that came as a backlog have the
 * predictions of their backtest, since no model had been fitted for them when they were stored.
 */
export async function latestRuns(store: Store, key: TaskKey, kind: HistoryKind, count: number): Promise<Run[]> {
  const { members } = await readPage(store, key, kind, { after: "", step: -1, maxRuns: count, maxBytes: LATEST_BYTES });
  const runs = members.flatMap(runsIn).sort(byPlace).slice(-count).map(parseRun);
  const text = kind === "succeeded" && (await store.redis.hget(store.shardOfTask(key).keys.models(key), "rescored"));
  const rescored = text ? (JSON.parse(text) as NonNullable<TrainingResult["rescored"]>) : [];
  const byOrdinal = new Map(rescored.map((scores) => [scores.ordinal, { predicted: undefined, ...scores }]));
  return runs.map((run) => ({ ...run, ...byOrdinal.get(run.ordinal) }));
}

/** Compresses loose runs, a pack at a time. It changes nothing that a reader sees, and may be cut short at any point. */
export async function packHistory(store: Store, key: TaskKey, kind: HistoryKind): Promise<void> {
  const shard = store.shardOfTask(key);
  const groups: Member[][] = [];
  let loose: Member[] = [];
  // All is read first, since packing the member that a page ends at would send the reading back to the start.
  for await (const { isFirst, members } of pagesOf(store, key, kind, PAGE_RUNS)) {
    if (isFirst) loose = [];
    for (const member of members) {
      if (!isPack(member)) {
        loose.push(member);
        if (!isFullPack(loose)) continue;
        groups.push(loose);
      }
      loose = [];
    }
  }
  for (const group of groups) {
    const [{ bytes: first, timeMs }, { bytes: last }] = [group[0]!, group.at(-1)!];
    const history = shard.keys[kind](key);
    await packScript(shard, { history, first, last, count: group.length, timeMs, pack: packOf(group) });
  }
}

/** Pages start over, with `isFirst`, when the member that the last one ended at has been packed or has left. */
async function* pagesOf(store: Store, key: TaskKey, kind: HistoryKind, maxRuns: number) {
  for (let after: Buffer | string = ""; ; ) {
    const page = await readPage(store, key, kind, { after, step: 1, maxRuns, maxBytes: PAGE_BYTES });
    yield page;
    if (!page.hasMore) return;
    after = page.members.at(-1)!.bytes;
  }
}

interface PageRequest {
  after: Buffer | string;
  step: 1 | -1;
  maxRuns: number;
  maxBytes: number;
}

async function readPage(store: Store, key: TaskKey, kind: HistoryKind, request: PageRequest) {
  const shard = store.shardOfTask(key);
  const [wasFound, hasMore, fields] = await readScript(shard, { history: shard.keys[kind](key), ...request });
  return { isFirst: !wasFound, hasMore, members: membersIn(fields) };
}
