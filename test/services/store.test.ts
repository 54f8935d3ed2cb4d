import { eventSchema, type TaskEventInput, taskKey } from "@runcast/contract";
import { type JournalEntry, MAX_TRAINING_RUNS, type ModelSummary, type Notice, type Run } from "@runcast/model";
import { Service } from "@runcast/service-kit";
import * as store from "@runcast/store";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startRedis, type TestRedis } from "../support/redis.ts";
import { runsOf } from "../support/runs.ts";

const key = taskKey({ workflow: "default", task: "align" });
const LIMITS = { idsPerWorkflow: 1_000, maxTaskTypes: 10 };

let server: TestRedis;
let service: Service;
let redis: store.Redis;

beforeAll(async () => {
  server = await startRedis();
  service = new Service("test", { RUNCAST_REDIS_URL: server.url, RUNCAST_TOKEN: "t".repeat(16) });
  redis = await store.connectStore(service);
});
beforeEach(() => redis.flushall());
afterAll(async () => {
  await service.stop();
  await server.remove();
});

const candidatesOf = (events: TaskEventInput[]) =>
  events.map((input) => eventSchema.parse(input)).map((event) => ({ event, text: JSON.stringify(event) }));

/** Commits entries in place of whatever is in the inbox. */
async function commit(entries: JournalEntry[], notices = entries.length) {
  await redis.xadd(store.KEYS.inbox, "*", "notices", "\n".repeat(notices - 1));
  const after = await store.journalHead(redis);
  const batches = await store.readInbox(redis, 100);
  expect(await store.commitFold(redis, batches, { after, position: store.positionAfter(after), entries })).toBe(true);
}

function finished(id: string, finishedAtMs: number, status = "succeeded"): JournalEntry {
  const event = eventSchema.parse({ id, task: "align", status, durationSeconds: 1 });
  return { kind: "finished", key, run: { event, finishedAtMs, context: {} } as Run };
}

async function historyIds(kind: store.HistoryKind) {
  const ids = [];
  for await (const { event } of store.readHistory(redis, key, kind)) ids.push(event.id);
  return ids;
}

/** Folds events as the collector does. */
async function fold(replica: store.Replica, events: TaskEventInput[]) {
  const entries = candidatesOf(events).map(({ event }) => {
    const entry = replica.knowledge.digest({ kind: "event", event, receivedAtMs: 2e12 } as Notice, replica.cachedModel);
    replica.apply(entry);
    return entry;
  });
  await commit(entries);
}

test("a history is ordered by event time, ties by arrival, and a backfill displaces nothing newer", async () => {
  const ties = Array.from({ length: MAX_TRAINING_RUNS - 1 }, (_, n) => `tie-${MAX_TRAINING_RUNS - n}`);
  await commit([finished("newest", 3_000), finished("failed", 9_000, "failed")]);
  for (let from = 0; from < ties.length; from += 5_000) {
    await commit(ties.slice(from, from + 5_000).map((id) => finished(id, 2_000)));
  }
  await commit([finished("backfill", 1_000)]);
  expect(await historyIds("succeeded")).toEqual([...ties, "newest"]);
  expect(await historyIds("unsuccessful")).toEqual(["failed"]);
});

test("only one of two folds of the same batch commits, and none whose batch Redis has lost", async () => {
  await store.admit(redis, candidatesOf(runsOf("align", 0, 1)), LIMITS);
  const batches = await store.readInbox(redis, 1);
  const attempt = (after: string) =>
    store.commitFold(redis, batches, { after, position: store.positionAfter(after), entries: [finished("a", 1)] });
  expect([await attempt(store.JOURNAL_START), await attempt(store.JOURNAL_START)]).toEqual([true, false]);
  await redis.flushall();
  expect(await attempt(store.JOURNAL_START)).toBe(false);
});

test("events are stored only from their source's position, and only while the inbox has room", async () => {
  const admit = async (from: number, to: number, inputs = {}) => {
    const events = runsOf("align", from, 1).map((run) => ({ ...run, inputs }));
    return (await store.admit(redis, candidatesOf(events), LIMITS, { source: "partition", from, to })).outcome;
  };
  expect([await admit(0, 1), await admit(0, 1), await admit(2, 3)]).toEqual(["stored", "misplaced", "misplaced"]);
  const large = Object.fromEntries(Array.from({ length: 230 }, (_, n) => [n, "x".repeat(4_000)]));
  const outcomes = [];
  for (let from = 1; from <= 6; from++) outcomes.push(await admit(from, from + 1, large));
  expect(outcomes).toEqual([...Array(5).fill("stored"), "busy"]);
  expect(await store.storedPositions(redis, ["partition"])).toEqual([6]);
});

test("drift is never downgraded to growth, an unfinished training is taken over, and its old claim is void", async () => {
  const request = (reason: "drift" | "growth", changePointsMs: number[]) =>
    store.requestTraining(redis, { key, reason, changePointsMs });
  await request("drift", [1]);
  await request("growth", [1, 2]);
  const crashed = (await store.claimTraining(redis, key))!;
  expect(crashed.request).toEqual({ key, reason: "drift", changePointsMs: [1, 2] });
  expect(await store.unfinishedTraining(redis)).toEqual([key]);

  const successor = (await store.claimTraining(redis, key))!;
  await request("growth", []);
  const verdict = { atMs: 0, reason: "drift", outcome: "kept", detail: "" } as const;
  expect(await store.settleTraining(redis, crashed, verdict)).toBe(false);
  expect(await store.settleTraining(redis, successor, verdict)).toBe(true);
  expect((await store.claimTraining(redis, key))?.request.reason).toBe("growth");
});

test("a rollback voids the training under way, and the log of changes is bounded", async () => {
  const verdict = { atMs: 0, reason: "manual", outcome: "published", detail: "" } as const;
  const modelOf = (version: number) => ({ bytes: new Uint8Array(1), summary: { version } as ModelSummary });
  const claim = async () => {
    await store.requestTraining(redis, { key, reason: "manual", changePointsMs: [] });
    return (await store.claimTraining(redis, key))!;
  };
  for (let version = 1; version <= 60; version++)
    await store.settleTraining(redis, await claim(), verdict, modelOf(version));

  const underWay = await claim();
  expect(await store.rollBack(redis, key, modelOf(56).summary, 0)).toBeUndefined();
  await store.rollBack(redis, key, modelOf(57).summary, 0);
  expect(await store.settleTraining(redis, underWay, verdict, modelOf(61))).toBe(false);
  const { changes, ...record } = await store.readModelRecord(redis, key);
  expect(record).toMatchObject({ serving: 57, held: true, training: false });
  expect([changes.length, changes[0]?.version, changes.at(-1)?.reason]).toEqual([50, 12, "rollback"]);
});

test("replicas agree with the fold: from a checkpoint, behind a trimmed journal, and after Redis lost commits", async () => {
  const [leader, laggard] = [new store.Replica(service, redis), new store.Replica(service, redis)];
  const stateOf = (replica: store.Replica) => [...replica.knowledge.snapshot()];
  await laggard.catchUp(redis);
  for (const from of [0, 10, 20]) {
    await store.writeCheckpoint(redis, await store.journalHead(redis), leader.knowledge.snapshot());
    await fold(leader, runsOf("align", from, 5));
    await fold(leader, runsOf("align", from + 5, 5));
  }
  expect(await redis.xlen(store.KEYS.journal)).toBe(5);
  await laggard.catchUp(redis);
  expect(stateOf(laggard)).toEqual(stateOf(leader));

  // The new history has as many commits as the lost one, so only the positions' random part tells them apart.
  await redis.flushall();
  const successor = new store.Replica(service, redis);
  for (let from = 0; from < 6; from++) await fold(successor, runsOf("other", from, 1));
  while (laggard.position !== (await store.journalHead(redis))) await laggard.follow(redis);
  expect(stateOf(laggard)).toEqual(stateOf(successor));
});
