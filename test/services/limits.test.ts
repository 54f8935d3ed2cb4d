import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "@runcast/contract";
import { MAX_BODY_BYTES } from "@runcast/service-kit";
import { MAX_RPC_BACKLOG } from "@runcast/store";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runsOf } from "../support/runs.ts";
import { eventually, type System, startUp, withRedis } from "../support/system.ts";

const EVENT_LOG_BYTES = 20_000;
const env = {
  RUNCAST_IDS_PER_WORKFLOW: "50",
  RUNCAST_MAX_METRIC_SERIES: "1",
  RUNCAST_EVENT_LOG_BYTES: String(EVENT_LOG_BYTES),
};

let system: System;
beforeAll(async () => {
  system = await startUp({ env });
});
afterAll(() => system.stop());

const reasonsFor = async (events: unknown) => (await system.send(events)).rejected.map(({ reason }) => reason);

test("a re-import from beyond the horizon of remembered ids is rejected, and counts nothing twice", async () => {
  const history = runsOf("align", 0, 80);
  expect(await system.send(history)).toMatchObject({ accepted: 80 });
  const again = await system.send(history);
  expect(again).toMatchObject({ accepted: 0, duplicates: 50 });
  expect(again.rejected.map(({ index }) => index)).toEqual([...Array(30).keys()]);
  expect(again.rejected[0]!.reason).toMatch(/too old to be checked/);
  expect(await system.send(runsOf("align", 80, 1))).toMatchObject({ accepted: 1 });
  expect(await system.send(history.slice(0, 10).map((run) => ({ ...run, workflow: "other" })))).toMatchObject({
    accepted: 10,
  });
});

test("metric series are capped, and task types without a series still count", async () => {
  expect(await reasonsFor(runsOf("third", 100, 1))).toEqual([]);
  const metrics = await system.metrics();
  expect(Object.keys(metrics).filter((series) => series.startsWith("runcast_rolling_rae"))).toHaveLength(1);
  expect(metrics).toMatchObject({ runcast_task_types: 3, runcast_task_types_without_series: 1 });
});

test("an event past a limit is rejected with its field", async () => {
  const event = { id: "large", task: "align", durationSeconds: 1 };
  const inputs = (count: number, value: unknown) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [n, value]));
  expect(
    await reasonsFor([
      { ...event, inputs: inputs(LIMITS.inputsPerEvent + 1, 1) },
      { ...event, inputs: inputs(1, "x".repeat(LIMITS.labelCharacters + 1)) },
      { ...event, task: "x".repeat(LIMITS.nameCharacters + 1) },
      { ...event, inputs: inputs(300, "x".repeat(LIMITS.labelCharacters)) },
    ]),
  ).toEqual(
    [/^inputs: more than/, /^inputs\.0/, /^task/, /larger than/].map((reason) => expect.stringMatching(reason)),
  );
});

test("a batch of 1,000 is answered, and a batch or a body past its limit is refused whole", async () => {
  expect(await system.rpc("predict", Array(1_000).fill({ task: "align" }))).toHaveLength(1_000);
  const tooMany = Array(LIMITS.batchItems + 1).fill({});
  await expect(system.rpc("predict", tooMany)).rejects.toThrow(/more than 10000/);
  await expect(system.send(tooMany)).rejects.toThrow(/400.*more than 10000/);
  const tooLarge = "x".repeat(MAX_BODY_BYTES);
  await expect(system.send(tooLarge)).rejects.toThrow(/413.*larger than/);
  await expect(system.post("/v1/predict", tooLarge)).rejects.toThrow(/413.*larger than/);
  await expect(system.rpc("predict", tooLarge)).rejects.toThrow(/larger than/);
});

test("calls beyond the RPC backlog are refused, and every call is answered", async () => {
  const count = MAX_RPC_BACKLOG + 1_000;
  const replyTo = "runcast:reply:flood";
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "predict", params: { task: "unknown" }, replyTo });
  const replies = await withRedis(system.redis, async (redis) => {
    await redis.call("LPUSH", ["runcast:rpc", ...Array(count).fill(call)]);
    await eventually("every reply", async () => (await redis.llen(replyTo)) === count);
    return redis.lrange(replyTo, 0, -1);
  });
  const refused = replies.filter((reply) => reply.includes("-32000")).length;
  expect(refused).toBeGreaterThan(900);
  expect(refused).toBeLessThanOrEqual(1_000);
});

test("the event log is bounded; an emptied Redis refills from it and reports the rest as a gap", async () => {
  const folder = join(system.dataDir, "events");
  const bytes = () => readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  for (let from = 200; from < 400; from += 20) await system.send(runsOf("align", from, 20));
  await eventually("the log to be trimmed", () => bytes() <= EVENT_LOG_BYTES);

  await withRedis(system.redis, (redis) => redis.flushall());
  await eventually("the gap", async () => (await system.status()).gaps.length > 0);
  expect(await system.send(runsOf("align", 399, 1))).toMatchObject({ duplicates: 1 });
  const { events, gaps } = await system.settle(60);
  expect(events.accepted).toBeLessThan(200);
  expect(gaps).toMatchObject([{ source: "event log" }]);
  expect(await system.rpc("predict", { task: "align" })).toMatchObject({ samples: events.accepted });
});

test("an event log of a newer format is refused", async () => {
  await system.process.end();
  expect(system.process.output).not.toContain("gave up on an orderly stop");
  writeFileSync(join(system.dataDir, "events", "1-a.v99.jsonl"), "from the future");
  await expect(startUp({ env, dataDir: system.dataDir })).rejects.toThrow(/written by a newer Runcast/);
});
