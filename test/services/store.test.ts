import { eventSchema, type TaskEventInput, taskKey } from "@runcast/contract";
import {
  type Digest,
  type Knowledge,
  MAX_TRAINING_RUNS,
  type ModelSummary,
  type Notice,
  type Run,
  Shared,
} from "@runcast/model";
import { Service } from "@runcast/service-kit";
import * as store from "@runcast/store";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startRedis, type TestRedis } from "../support/redis.ts";
import { runsOf } from "../support/runs.ts";
import { eventually } from "../support/system.ts";

const key = taskKey({ workflow: "default", task: "align" });
const IDS = 1_000;

let server: TestRedis;
let service: Service;
let data: store.Store;
let shard: store.Shard;

beforeAll(async () => {
  server = await startRedis();
  service = new Service("test", { RUNCAST_REDIS_URL: server.url, RUNCAST_TOKEN: "t".repeat(16) });
  data = await store.connectStore(service);
  shard = data.shardOfTask(key);
});
beforeEach(() => data.redis.flushall());
afterAll(async () => {
  await service.stop();
  await server.remove();
});

const candidatesOf = (events: TaskEventInput[]) =>
  events.map((input) => eventSchema.parse(input)).map((event) => ({ event, text: JSON.stringify(event) }));

const headOf = async () => (await store.journalHeads([shard]))[0]!;
const readInbox = async () => (await store.readInboxes(data.redis, [shard]))[0]!;

function attempt(after: string, batches: store.InboxBatch[], entries: Digest[], summaries = new Map()) {
  const position = store.positionAfter(after);
  return store.commitFold(shard, { after, position, batches, notices: entries.length, entries, summaries });
}

/** Commits entries in place of whatever is in the inbox. */
async function commit(entries: Digest[], summaries?: store.Commit["summaries"]) {
  await data.redis.xadd(shard.keys.inbox, "*", "notices", "");
  expect(await attempt(await headOf(), await readInbox(), entries, summaries)).toBeDefined();
}

function finished(id: string, finishedAtMs: number, status = "succeeded", more: Partial<Run> = {}): Digest {
  const event = eventSchema.parse({ id, task: "align", status, durationSeconds: 1 });
  return { kind: "finished", key, run: { event, finishedAtMs, context: {}, ...more } as Run };
}

async function historyIds(kind: store.HistoryKind) {
  return (await store.readHistory(data, key, kind)).map(({ event }) => event.id);
}

/** Folds events as the collector does. */
async function fold(knowledge: Knowledge, events: TaskEventInput[]) {
  const entries = candidatesOf(events).map(({ event }) => {
    const entry = knowledge.digest(
      { kind: "event", event, receivedAtMs: 2e12 } as Notice,
      () => undefined,
      new Shared(),
    );
    knowledge.apply(entry);
    return entry;
  });
  await commit(entries);
}

test("a history is ordered by event time, ties by arrival, and a backfill displaces nothing newer", async () => {
  const ties = Array.from({ length: MAX_TRAINING_RUNS - 1 }, (_, n) => `tie-${MAX_TRAINING_RUNS - n}`);
  await commit([finished("newest", 3_000), finished("failed", 9_000, "failed")]);
  for (let from = 0; from < ties.length; from += 500) {
    await commit(ties.slice(from, from + 500).map((id) => finished(id, 2_000)));
  }
  await commit([finished("backfill", 1_000)]);
  expect(await historyIds("succeeded")).toEqual([...ties, "newest"]);
  expect(await historyIds("unsuccessful")).toEqual(["failed"]);
});

test("packing a history saves room and changes nothing, also for late runs and for a reader that it overtakes", async () => {
  const idsOf = (from: number, count: number) => Array.from({ length: count }, (_, n) => `run-${from + n}`);
  const bytes = async () => Number(await data.redis.memory("USAGE", shard.keys.succeeded(key), "SAMPLES", 0));
  const early = idsOf(0, 200);
  await commit(early.map((id, n) => finished(id, 10 * Math.floor(n / 3))));
  const reader = store.readStoredRuns(data, key, "succeeded", 7);
  const read: string[] = [];
  const take = (runs: { json: string }[]) => read.push(...runs.map(({ json }) => (JSON.parse(json) as Run).event.id));
  while (read.length < 40) take((await reader.next()).value);

  const looseBytes = await bytes();
  await store.packHistory(data, key, "succeeded");
  expect(await bytes()).toBeLessThan(looseBytes / 3);
  for await (const runs of reader) take(runs);
  expect(read).toEqual(early);

  const late = idsOf(200, 40);
  await commit(late.map((id) => finished(id, 15)));
  await store.packHistory(data, key, "succeeded");
  expect(await historyIds("succeeded")).toEqual([...early.slice(0, 6), ...late, ...early.slice(6)]);
  expect((await store.latestRuns(data, key, "succeeded", 50)).map(({ event }) => event.id)).toEqual(early.slice(-50));
});

test("a packed history keeps its newest runs, and less than a pack more", async () => {
  const limit = store.MAX_RUNS.unsuccessful;
  const ids = Array.from({ length: limit + 500 }, (_, n) => `run-${n}`);
  for (let from = 0; from < ids.length; from += 250) {
    await commit(ids.slice(from, from + 250).map((id, n) => finished(id, from + n, "failed")));
    await store.packHistory(data, key, "unsuccessful");
  }
  const kept = await historyIds("unsuccessful");
  expect(kept).toEqual(ids.slice(-kept.length));
  expect(kept.length - limit).toSatisfy((excess: number) => excess >= 0 && excess < 32);
});

test("only one of two folds of the same batch commits, and none whose batch Redis has lost", async () => {
  await store.admit(shard, candidatesOf(runsOf("align", 0, 1)), IDS);
  const batches = await readInbox();
  const commits = async () => (await attempt(store.JOURNAL_START, batches, [finished("a", 1)])) !== undefined;
  expect([await commits(), await commits()]).toEqual([true, false]);
  await data.redis.flushall();
  expect(await commits()).toBe(false);
});

test("events are stored only where nothing before them is missing, and a megabyte of them fills the inbox", async () => {
  const admit = (from: number, to: number, inputs = {}) => {
    const events = runsOf("align", from, 1).map((run) => ({ ...run, inputs }));
    return store.admit(shard, candidatesOf(events), IDS, { source: "partition", from, to });
  };
  expect([await admit(0, 1), await admit(0, 1), await admit(2, 3)]).toMatchObject([
    { verdicts: ["accepted"] },
    { verdicts: ["duplicate"], isReread: true },
    { outcome: "misplaced" },
  ]);
  const large = Object.fromEntries(Array.from({ length: 230 }, (_, n) => [n, "x".repeat(4_000)]));
  const hasRoomAfter = (from: number) => admit(from, from + 1, large).then(() => store.hasInboxRoom(shard));
  expect([await hasRoomAfter(1), await hasRoomAfter(2)]).toEqual([true, false]);
  expect((await store.readStatus(data)).events).toMatchObject({ accepted: 3, duplicates: 0 });

  // A source has been stored only as far as its last shard has.
  expect(await store.storedPositions(data, ["partition"])).toEqual([0]);
  await data.each((each) => store.admit(each, [], IDS, { source: "partition", from: 0, to: each === shard ? 1 : 9 }));
  expect(await store.storedPositions(data, ["partition"])).toEqual([3]);
});

test("a shard that is not held still gives its serving models, also after Redis has lost some", async () => {
  const replicas = new store.Replicas(service, data);
  const other = taskKey({ workflow: "default", task: "sort" });
  // No model is in memory, so one counts as loaded only where there is none to load.
  const heard = async () => {
    await replicas.hearFrom(shard);
    return [key, other].filter((each) => !replicas.models.isLoaded(each));
  };
  const summary = { version: 1, contest: [] } as unknown as ModelSummary;
  expect(await heard()).toEqual([]);
  await commit([], new Map([[key, summary]]));
  expect(await heard()).toEqual([key]);
  await commit([], new Map([[other, summary]]));
  await commit([], new Map([[key, undefined]]));
  expect(await heard()).toEqual([other]);
  await data.redis.flushall();
  await commit([], new Map([[key, summary]]));
  expect(await heard()).toEqual([key]);
});

test("collectors divide the shards evenly, and no shard has two", async () => {
  const renewAll = async (collectors: string[]) => {
    const shares: number[][] = [];
    for (const each of [...collectors, ...collectors, ...collectors]) {
      shares[collectors.indexOf(each)] = (await store.renewLease(data, each)).map(({ index }) => index);
    }
    expect(shares.flat().sort((a, b) => a - b)).toEqual([...data.shards.keys()]);
    return shares.map((share) => share.length);
  };
  expect(await renewAll(["a"])).toEqual([16]);
  expect(await renewAll(["a", "b", "c"])).toEqual([6, 5, 5]);
  await store.releaseLease(data, "a");
  expect(await renewAll(["b", "c"])).toEqual([8, 8]);
});

test("drift is never downgraded to growth, an unfinished training is taken over, and its old claim is void", async () => {
  const request = (reason: "drift" | "growth", lateUpstream: string[]) =>
    store.requestTraining(data, { key, reason, lateUpstream });
  await request("drift", ["a"]);
  await request("growth", ["a", "b"]);
  const crashed = (await store.claimTraining(data, key))!;
  expect(crashed.request).toEqual({ key, reason: "drift", lateUpstream: ["a", "b"] });
  expect(await store.unfinishedTraining(data)).toEqual([{ key, reason: "drift" }]);

  const successor = (await store.claimTraining(data, key))!;
  await request("growth", []);
  const verdict = { atMs: 0, reason: "drift", outcome: "kept", detail: "" } as const;
  expect(await store.settleTraining(data, crashed, verdict)).toBe(false);
  expect(await store.settleTraining(data, successor, verdict)).toBe(true);
  expect((await store.claimTraining(data, key))?.request.reason).toBe("growth");
});

test("a backlog is trained only once its shard is quiet, and its backtest replaces the stored predictions", async () => {
  await store.admit(shard, candidatesOf(runsOf("align", 0, 1)), IDS);
  await store.requestTraining(data, { key, reason: "backlog" });
  expect([await store.unfinishedTraining(data), await store.claimTraining(data, key)]).toEqual([[], undefined]);

  const stale = { p05: 1, p50: 2, p95: 3 };
  await commit(
    [1, 2].map((ordinal) => finished(`run-${ordinal}`, ordinal, "succeeded", { ordinal, predicted: stale })),
  );
  const claim = await eventually("the quiet", () => store.claimTraining(data, key));
  const rescored = [{ ordinal: 2, predicted: { p05: 4, p50: 5, p95: 6 } }];
  const verdict = { atMs: 0, reason: "backlog", outcome: "published", detail: "" } as const;
  await store.settleTraining(data, claim, verdict, {
    bytes: new Uint8Array(1),
    summary: { version: 1 } as ModelSummary,
    rescored,
  });
  expect(await store.latestRuns(data, key, "succeeded", 9)).toMatchObject([{ predicted: stale }, ...rescored]);
});

test("a rollback voids the training under way, and the log of changes is bounded", async () => {
  const verdict = { atMs: 0, reason: "manual", outcome: "published", detail: "" } as const;
  const modelOf = (version: number) => ({ bytes: new Uint8Array(1), summary: { version } as ModelSummary });
  const claim = async () => {
    await store.requestTraining(data, { key, reason: "manual" });
    return (await store.claimTraining(data, key))!;
  };
  for (let version = 1; version <= 60; version++)
    await store.settleTraining(data, await claim(), verdict, modelOf(version));

  const underWay = await claim();
  expect(await store.rollBack(data, key, modelOf(56).summary, 0)).toBeUndefined();
  await store.rollBack(data, key, modelOf(57).summary, 0);
  expect(await store.settleTraining(data, underWay, verdict, modelOf(61))).toBe(false);
  const { changes, ...record } = await store.readModelRecord(data, key);
  expect(record).toMatchObject({ serving: 57, held: true, training: false });
  expect([changes.length, changes[0]?.version, changes.at(-1)?.reason]).toEqual([50, 12, "rollback"]);
});

test("replicas agree with the fold: from a checkpoint, behind a trimmed journal, and after Redis lost commits", async () => {
  const newReplica = async () => (await new store.Replicas(service, data).hold([shard]))[0]!;
  const stateOf = (replica: store.Replica) => [...replica.knowledge.snapshot()];
  const [leader, laggard] = [await newReplica(), await newReplica()];
  for (let from = 0; from < 30; from++) {
    await fold(leader.knowledge, runsOf("align", from, 1));
    if (from === 24) await store.writeCheckpoint(shard, { position: await headOf(), chunks: stateOf(leader) });
  }
  expect(await data.redis.xlen(shard.keys.journal)).toBeLessThan(25);
  await laggard.catchUp();
  expect(stateOf(laggard)).toEqual(stateOf(leader));

  // The new history has as many commits as the lost one, so only the positions' random part tells them apart.
  await data.redis.flushall();
  const successor = await newReplica();
  for (let from = 0; from < 30; from++) await fold(successor.knowledge, runsOf("other", from, 1));
  while (laggard.position !== (await headOf())) await laggard.catchUp();
  expect(stateOf(laggard)).toEqual(stateOf(successor));
});

test("an id goes from queued to running to ended, and a step that comes after a later one is a repeat", async () => {
  const verdictsOf = async (id: string, statuses: TaskEventInput["status"][]) => {
    const events = statuses.map((status) => ({ id, task: "align", status }));
    const admission = await store.admit(shard, candidatesOf(events), IDS);
    return admission.outcome === "stored" && admission.verdicts.map((verdict) => verdict === "accepted");
  };
  const inOrder = await verdictsOf("a", ["queued", "queued", "running", "queued", "failed", "queued"]);
  expect(inOrder).toEqual([true, false, true, false, true, false]);
  expect(await verdictsOf("b", ["running", "queued", "failed"])).toEqual([true, false, true]);
  expect(await verdictsOf("c", ["queued", "cancelled", "running"])).toEqual([true, true, false]);
  expect(await data.redis.exists(shard.keys.startedIds("default"))).toBe(0);
});

test("a task that its engine and its batch system both report counts for the side that comes first", async () => {
  const acceptedOf = async (name: string, ...steps: ["engine" | "scheduler", TaskEventInput["status"]][]) => {
    const events = steps.map(([seenBy, status]) => ({
      id: name + seenBy,
      task: "t",
      status,
      batchJob: { name, seenBy },
    }));
    const admission = await store.admit(shard, candidatesOf(events), IDS);
    return admission.outcome === "stored" && admission.verdicts.map((verdict) => verdict === "accepted");
  };
  expect(await acceptedOf("a", ["scheduler", "failed"], ["engine", "failed"])).toEqual([true, false]);
  expect(await acceptedOf("b", ["engine", "running"], ["scheduler", "failed"], ["engine", "failed"])).toEqual([
    true,
    false,
    true,
  ]);
  expect(await acceptedOf("c", ["scheduler", "running"], ["engine", "failed"])).toEqual([true, true]);
});
