import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Prediction } from "@runcast/contract";
import { shardKeys } from "@runcast/store";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pythonProducers } from "../../infra/local/python-tools.ts";
import { airflowTask, childOf, dagRun, lineage } from "../../packages/importers/test/samples.ts";
import { sharedKafka, uniqueName } from "../support/kafka.ts";
import { eventually, type System, startUp, withRedis, withStore } from "../support/system.ts";
import { kcat, ownTopic, produce } from "../support/topics.ts";
import { everythingKept, run, samplesOf } from "./support.ts";

const topic = uniqueName("lineage");
let broker: string;
let env: Record<string, string>;
let system: System;

beforeAll(async () => {
  broker = await sharedKafka();
  env = { ...ownTopic(broker).env, RUNCAST_LINEAGE_TOPIC: topic, RUNCAST_KAFKA_SESSION_SECONDS: "6" };
  system = await startUp({ env, args: ["--ignore", "noise"] });
});
afterAll(() => system?.stop());

function emit(namespace: string, count: number, transport: object) {
  const env = { ...process.env, OPENLINEAGE__TRANSPORT: JSON.stringify(transport) };
  return run(join(pythonProducers(), "python"), [join(import.meta.dirname, "emit_lineage.py"), namespace, `${count}`], {
    env,
  });
}

const inJob = (namespace: string, name = "load") => ({ job: { namespace, name } });
const counted = (workflow: string, samples: number) =>
  eventually(`${samples} runs`, async () => (await samplesOf(system, workflow)).load === samples);

test("the Python client trains a model through Kafka", async () => {
  await emit("by-kafka", 80, { type: "kafka", topic, config: { "bootstrap.servers": broker } });
  await counted("by-kafka", 80);
  await system.settle();
  const ask = (rows: number) =>
    system.post<Prediction>("/v1/predict", { workflow: "by-kafka", task: "load", inputs: { rows } });
  const [small, large] = [await ask(200), await ask(800)];
  expect(large.basis).toBe("model");
  expect(small.seconds! / 20).toBeCloseTo(1, 0.5);
  expect(large.seconds! / 80).toBeCloseTo(1, 0.5);
});

test("the Python client posts over HTTP, packed and with the token", async () => {
  const auth = { type: "api_key", apiKey: system.token };
  await emit("by-http", 3, { type: "http", url: system.http, auth, compression: "gzip" });
  expect(await samplesOf(system, "by-http")).toEqual({ load: 3 });
});

test("a packed body is refused if it is damaged or unpacks past the limit", async () => {
  const post = (body: Buffer) =>
    system.request("/api/v1/lineage", {
      method: "POST",
      body,
      headers: { "content-encoding": "gzip", "content-type": "application/json" },
    });
  expect((await post(Buffer.from("not gzip"))).status).toBe(400);
  expect((await post(gzipSync(Buffer.alloc(40 * 2 ** 20, " ")))).status).toBe(413);
});

test("upstream tasks become parents", async () => {
  const post = (...args: Parameters<typeof airflowTask>) => system.post("/api/v1/lineage", airflowTask(...args));
  await post("START", "up-1", 0, "extract", "[]");
  await post("COMPLETE", "up-1", 5, "extract", "[]");
  await post("START", "down-1", 6, "load", "['extract']");
  await post("COMPLETE", "down-1", 9, "load", "['extract']");
  const stored = await kcat(broker, ["-C", "-e", "-q", "-t", env.RUNCAST_KAFKA_TOPIC!]);
  expect(JSON.parse(stored.trim().split("\n").at(-1)!)).toMatchObject({
    id: "down-1",
    parents: ["up-1"],
    durationSeconds: 3,
  });
});

test("a rejected message leaves its reason and its position, and no secret anywhere", async () => {
  const dataset = { eventTime: "2026-03-14T10:00:00Z", dataset: { namespace: "s3", name: "t" } };
  await produce(broker, topic, [dataset, "hunter2 {", { ...lineage("START", "x", 0), eventTime: "hunter2" }]);
  const rejectedTopic = `${env.RUNCAST_KAFKA_TOPIC}.rejected`;
  const letters = await eventually("the last reject", async () => {
    const all = await kcat(broker, ["-C", "-e", "-q", "-t", rejectedTopic, "-o", "beginning", "-f", "%h %S\n"]);
    return all.includes("reason=eventTime") && all;
  });
  expect(letters).toMatch(new RegExp(`not valid JSON,source=${topic}/0@\\d+ -1\nreason=eventTime: .* -1\n`));
  expect(everythingKept(system)).toContain("by-kafka");
  expect(everythingKept(system) + letters).not.toContain("hunter2");
});

test("pairing survives a kill, reordering and repeats", async () => {
  const job = inJob("restarted");
  await produce(broker, topic, [
    lineage("START", "a", 20, job),
    lineage("START", "a", 0, job),
    lineage("COMPLETE", "b", 30, job),
    ...["START", "COMPLETE"].map((type) => lineage(type, "ignored", 0, inJob("restarted", "noise"))),
    ...["START", "COMPLETE"].map((type, at) => lineage(type, "c", 30 * at, job)),
  ]);
  await counted("restarted", 1);
  await system.process.end("SIGKILL");
  system = await startUp({ env, dataDir: system.dataDir });

  const [start, end] = [lineage("START", "b", 0, job), lineage("COMPLETE", "a", 30, job)];
  await produce(broker, topic, [start, start, end, end, lineage("COMPLETE", "c", 30, job)]);
  await counted("restarted", 3);
  await system.settle();
  expect(await samplesOf(system, "restarted")).toEqual({ load: 3 });
  const { seconds } = await system.post<Prediction>("/v1/predict", { workflow: "restarted", task: "load" });
  expect(seconds).toBeCloseTo(30, 1);
});

describe("a batch", () => {
  /** Two hours ago, on the samples' clock. A start from long ago would not count as running. */
  const lately = Math.floor((Date.now() - Date.parse(lineage("START", "x", 0).eventTime)) / 1000) - 7200;
  const send = (workflow: string, messages: unknown[]) =>
    system.post(`/api/v1/lineage/batch?workflow=${workflow}`, messages);
  const runningIn = async (workflow: string) => (await system.post("/v1/overruns", { workflow })).running;
  const said = (runId: string, words: string) =>
    words
      .split(" ")
      .map((word) =>
        lineage(word.split("@")[0], runId, lately + Number(word.split("@")[1]), { job: { name: "load" } }),
      );

  async function finishedIn(workflow: string): Promise<string[]> {
    const stored = await kcat(broker, ["-C", "-e", "-q", "-t", env.RUNCAST_KAFKA_TOPIC!]);
    const events = stored
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const finished = events.filter((event) => event.workflow === workflow && event.status !== "running");
    return [...new Set(finished.map(({ task, status, durationSeconds }) => `${task} ${status} ${durationSeconds}`))];
  }

  test("lists a bad message by its place, and takes the others", async () => {
    const [start, end] = said("batched", "START@0 COMPLETE@5");
    expect(await send("batched", [end, { ...start, eventTime: "soon" }, start])).toMatchObject({
      accepted: 1,
      rejected: [{ index: 1, reason: expect.stringContaining("eventTime") }],
    });
  });

  test("gives a second attempt under one run id its own event", async () => {
    await send("cleared", said("cleared", "START@0 FAIL@20 START@1800 COMPLETE@2400"));
    expect(await finishedIn("cleared")).toEqual(["load failed 20", "load succeeded 600"]);
  });

  test("fails an application whose last action failed, and leaves nothing of it running", async () => {
    const action = (type: string, id: string, second: number) =>
      lineage(type, id, lately + second, childOf("app", "write"));
    const [start, end] = said("app", "START@0 COMPLETE@9");
    await send("app", [start, action("START", "left", 1), action("START", "last", 2), action("FAIL", "last", 8)]);
    expect(await runningIn("app")).toBeGreaterThan(0);
    await send("app", [end]);
    expect(await finishedIn("app")).toEqual(["write failed 6", "load failed 9"]);
    expect(await runningIn("app")).toBe(0);
  });

  test("waits for the last word of a job that has once gone on after its end", async () => {
    const inParts = (runId: string) => said(runId, "START@0 COMPLETE@10 START@11 COMPLETE@300");
    await send("parts", inParts("first"));
    await send("parts", inParts("second"));
    expect(await samplesOf(system, "parts")).toEqual({ load: 1 });
    // The quiet minute passes at once.
    await withStore(system.redis, async ({ home: { redis, keys } }) => {
      for (const held of await redis.zrange(keys.lineageHeld, 0, -1)) await redis.zadd(keys.lineageHeld, 0, held);
    });
    await counted("parts", 2);
    expect(await finishedIn("parts")).toEqual(["load succeeded 10", "load succeeded 300"]);
  });

  test("waits for the DAG's word on a task that has once skipped itself", async () => {
    await send("dag", [...dagRun("monday", lately), ...dagRun("tuesday", lately + 3600)]);
    expect(await samplesOf(system, "dag")).toMatchObject({ "daily.check": 1, "daily.report": 2, "daily.part": 4 });
    expect(await finishedIn("dag")).toContain("daily.check cancelled 1");
    expect(await runningIn("dag")).toBe(0);
  });
});

test("a half whose partner never comes expires, and is counted", async () => {
  const impatient = await startUp({ env: { RUNCAST_LINEAGE_WAIT_SECONDS: "1" } });
  try {
    expect(await impatient.post("/api/v1/lineage", lineage("COMPLETE", "alone", 0))).toMatchObject({ accepted: 0 });
    await eventually("the expiry", async () => (await impatient.metrics()).runcast_lineage_unpaired_total === 1);
    expect(
      await withRedis(impatient.redis, (redis) =>
        redis.exists(shardKeys(0).lineageHalves, shardKeys(0).lineageWaiting),
      ),
    ).toBe(0);
  } finally {
    await impatient.stop();
  }
});
