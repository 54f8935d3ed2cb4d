import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Prediction } from "@runcast/contract";
import { shardKeys } from "@runcast/store";
import { afterAll, beforeAll, expect, test } from "vitest";
import { pythonEngines } from "../../infra/local/python-tools.ts";
import { airflowTask, lineage } from "../../packages/importers/test/samples.ts";
import { sharedKafka, uniqueName } from "../support/kafka.ts";
import { eventually, type System, startUp, withRedis } from "../support/system.ts";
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
  return run(join(pythonEngines(), "python"), [join(import.meta.dirname, "emit_lineage.py"), namespace, `${count}`], {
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
  const letters = await kcat(broker, ["-C", "-c", "2", "-q", "-t", rejectedTopic, "-o", "beginning", "-f", "%h %S\n"]);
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
