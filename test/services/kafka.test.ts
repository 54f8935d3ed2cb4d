import { randomBytes } from "node:crypto";
import type { Prediction } from "@runcast/contract";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { sharedKafka } from "../support/kafka.ts";
import { runsOf, scatter, secondsFor } from "../support/runs.ts";
import { eventually, type System, startUp, withRedis } from "../support/system.ts";
import { kafkaClient, kcat, ownTopic, produce, withAdmin } from "../support/topics.ts";

let broker: string;
let topic: string;
let system: System;
let accepted = 0;

beforeAll(async () => {
  broker = await sharedKafka();
  const own = ownTopic(broker);
  topic = own.topic;
  system = await startUp({ env: own.env });
});
afterAll(() => system.stop());

/** Sends new events, and waits until they have been learned. */
async function learn(events: unknown[], ...args: string[]) {
  await produce(broker, topic, events, ...args);
  accepted += events.length;
  return system.settle(accepted);
}

const driftRetrains = async () => (await system.metrics())['runcast_retrains_total{reason="drift"}'];

test("both topics exist once it is ready", async () => {
  const topics = await withAdmin(broker, (admin) => admin.listTopics());
  expect(topics).toEqual(expect.arrayContaining([topic, `${topic}.rejected`]));
});

test("steady and nearly constant tasks never drift, and neither does a backfill of slow old runs", async () => {
  for (let from = 0; from < 200; from += 20) {
    const constant = runsOf("constant", from, 20).map((run, index) => ({
      ...run,
      durationSeconds: 60 + 0.2 * scatter(from + index + 0.25),
    }));
    await learn([...runsOf("align", from, 20), ...constant]);
  }
  await learn(runsOf("constant", -100, 60, 5));
  expect(await driftRetrains()).toBe(0);
  expect((await system.metrics()).runcast_drifting_task_types).toBe(0);
  expect((await system.rpc<Prediction>("predict", { task: "constant" })).seconds).toBeCloseTo(60, 0);
});

test("a task that turns three times slower is retrained for drift, and within 15% after 40 slow runs", async () => {
  const worstError = async (slowdown: number) => {
    const sizes = [2e7, 5e7, 9e7];
    const requests = sizes.map((bytes) => ({ task: "align", inputs: { bytes } }));
    const predictions = await system.rpc<Prediction[]>("predict", requests);
    expect(predictions.map(({ basis }) => basis)).toEqual(["model", "model", "model"]);
    return Math.max(
      ...sizes.map((bytes, at) => Math.abs(predictions[at]!.seconds! / slowdown / secondsFor(bytes) - 1)),
    );
  };
  expect(await worstError(1)).toBeLessThan(0.15);
  for (let from = 200; from < 240; from += 5) await learn(runsOf("align", from, 5, 3));
  expect(await driftRetrains()).toBeGreaterThan(0);
  expect(await worstError(3)).toBeLessThan(0.15);
});

test.each(["gzip", "snappy", "lz4", "zstd"])("reads %s", async (codec) => {
  const events = runsOf(codec, 0, 4).map((run) => ({ ...run, padding: "compressible ".repeat(10_000) }));
  expect((await learn(events, "-z", codec)).events).toEqual({ accepted, duplicates: 0, rejected: 0 });
});

test("JSON in a Schema Registry frame is read", async () => {
  const frames = [Buffer.from([0, 0, 0, 0x7b, 0xff]), Buffer.concat([Buffer.from([1]), Buffer.alloc(16, 0xc3)])];
  const framed = runsOf("framed", 0, 2).map((run, at) =>
    Buffer.concat([frames[at]!, Buffer.from(JSON.stringify(run))]),
  );
  const producer = kafkaClient(broker).producer();
  await producer.connect();
  await producer.send({ topic, messages: framed.map((value) => ({ value })) });
  await producer.disconnect();
  accepted += 2;
  expect((await system.settle(accepted)).events).toEqual({ accepted, duplicates: 0, rejected: 0 });
});

test("an HTTP event is in Kafka once acknowledged, and is counted once", async () => {
  const [first, second] = runsOf("posted", 0, 2);
  expect(await system.send([first, second, first])).toEqual({ accepted: 2, duplicates: 1, rejected: [] });
  accepted += 2;
  expect(await kcat(broker, ["-C", "-t", topic, "-o", "-3", "-e"])).toContain('"posted-1"');
  expect((await learn(runsOf("posted", 2, 1))).events).toEqual({ accepted, duplicates: 1, rejected: 0 });
});

test("a bad message goes unchanged to the rejected topic, with its reason", async () => {
  const bad = ["{not json", '{"id":"x",  "durationSeconds":1}'];
  await produce(broker, topic, bad);
  await learn(runsOf("after-bad", 0, 1));
  const read = () => kcat(broker, ["-C", "-t", `${topic}.rejected`, "-e", "-f", "%s|%h\n"]);
  const letters = (await eventually("the rejected messages", read)).trim().split("\n");
  expect(letters.map((line) => line.split("|")[0])).toEqual(bad);
  expect(letters[1]).toMatch(/reason=task: .*source=.*\/0@\d+/);
});

test("a bad message is copied before the position passes it, and only once while Redis refuses its chunk", async () => {
  const copies = async () =>
    (await kcat(broker, ["-C", "-t", `${topic}.rejected`, "-e"])).split("\n").filter((line) => line === "held up");
  const { rejected } = (await system.status()).events;
  await withRedis(system.redis, async (redis) => {
    await redis.config("SET", "maxmemory", 1);
    await produce(broker, topic, ["held up"]);
    await eventually("the copy", async () => (await copies()).length > 0);
    expect((await system.status()).events.rejected).toBe(rejected);
    await redis.config("SET", "maxmemory", 0);
  });
  await eventually("the reject", async () => (await system.status()).events.rejected > rejected);
  expect(await copies()).toHaveLength(1);
});

const rejectedTopic = () => kcat(broker, ["-C", "-t", `${topic}.rejected`, "-e", "-f", "%k|%s|%h\n"]);

const limitRejectedTopic = (bytes: number) =>
  withAdmin(broker, (admin) => {
    const configEntries = [{ name: "max.message.bytes", value: String(bytes) }];
    return admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: 2, name: `${topic}.rejected`, configEntries }],
    });
  });

test("an event refused over HTTP reaches the rejected topic too, and an engine's message only as its reason", async () => {
  await system.send([{ id: "over-http", task: "undated" }]);
  await system.request("/v1/nextflow", { method: "POST", body: '["hunter2"]' });
  const letters = await rejectedTopic();
  expect(letters).toMatch(/\|{"id":"over-http","task":"undated"}\|reason=durationSeconds: .*source=POST \/v1\/events/);
  expect(letters).toMatch(/\|\|reason=.*source=POST \/v1\/nextflow/);
  expect(letters).not.toContain("hunter2");
});

test("while the rejected topic cannot be written nothing is blocked, and the copies arrive once it can", async () => {
  await limitRejectedTopic(1);
  const producer = kafkaClient(broker).producer();
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  await eventually("the topic to refuse a message", async () => {
    await producer.send({ topic, messages: [{ value: null }, { value: Buffer.from([0xff, 0]) }] });
    return system.process.output.includes("writing to the rejected topic failed");
  });
  const tooLarge = { key: "large", value: randomBytes(10_000).toString("hex") };
  await producer.send({ topic, messages: [tooLarge, { key: "late", value: "é {", headers: { own: "kept" } }] });
  const status = await learn(runsOf("after-bad", 1, 1));
  expect(status.recentRejects[0]).toMatchObject({ reason: "the event is not valid JSON" });
  expect(await rejectedTopic()).not.toContain("late|");

  await limitRejectedTopic(5_000);
  await eventually("the copy", async () =>
    (await rejectedTopic()).includes("late|é {|own=kept,reason=the event is not"),
  );
  expect(await rejectedTopic()).toMatch(/\|\|reason=.*,omitted=the message is too large/);
});

test("the group's offset follows what is stored", async () => {
  await eventually("the commit", () =>
    withAdmin(broker, async (admin) => {
      const [committed] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
      return committed!.partitions[0]!.offset === (await admin.fetchTopicOffsets(topic))[0]!.high;
    }),
  );
});

test("an emptied Redis refills from what Kafka retains, and the rest is reported as a gap", async () => {
  await withAdmin(broker, async (admin) => {
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: "40" }] });
  });
  await withRedis(system.redis, (redis) => redis.flushall());
  const status = await system.settle(accepted - 40);
  expect(status.events.accepted).toBe(accepted - 40);
  expect(status.gaps).toMatchObject([{ source: `${topic}/0`, detail: expect.stringContaining("offsets 0 to 39") }]);
  expect(await system.rpc("predict", { task: "align" })).toMatchObject({ basis: "model", samples: 220 });
});
