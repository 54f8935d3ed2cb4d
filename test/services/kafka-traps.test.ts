import { createHook } from "node:async_hooks";
import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { TaskStatus } from "@runcast/model";
import { compressFrame } from "lz4-napi";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { JVM_FLAGS, kafkaClassPath } from "../../infra/local/kafka.ts";
import { kafkajs } from "../../services/collector/src/kafka/library.ts";
import { sharedKafka } from "../support/kafka.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, startUp } from "../support/system.ts";
import { kafkaClient, ownTopic, produce, withAdmin } from "../support/topics.ts";

let broker: string;
beforeAll(async () => {
  broker = await sharedKafka();
});

test("one batch of 150,000 tiny records is read, and the idle consumer then spins no timer", async () => {
  const { topic } = ownTopic(broker);
  await withAdmin(broker, (admin) => admin.createTopics({ topics: [{ topic }], waitForLeaders: false }));
  const oneBatch = ["batch.num.messages=150000", "queue.buffering.max.messages=150000", "linger.ms=20000"];
  const roomy = ["batch.size=9000000", "message.max.bytes=9000000"];
  const settings = [...oneBatch, ...roomy].flatMap((setting) => ["-X", setting]);
  await produce(broker, topic, Array(150_000).fill("x"), "-z", "gzip", ...settings);

  const consumer = kafkaClient(broker).consumer({ groupId: topic });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  const sizes: number[] = [];
  await consumer.run({ eachBatch: async ({ batch }) => void sizes.push(batch.messages.length) });
  await eventually("the batch", () => sizes.length > 0);
  expect(sizes).toEqual([150_000]);

  let timers = 0;
  const hook = createHook({ init: (_id, type) => void (timers += Number(type === "Timeout")) }).enable();
  await setTimeout(500);
  hook.disable();
  expect(timers).toBeLessThan(30);
});

test("a batch past the limits is rejected in every codec, and its partition goes on", async () => {
  const { topic, env } = ownTopic(broker);
  const configEntries = [{ name: "max.message.bytes", value: "9000000" }];
  await withAdmin(broker, (admin) => admin.createTopics({ topics: [{ topic, configEntries }], waitForLeaders: false }));
  const produceBatch = (items: unknown[], codec: string) => {
    const oneBatch = [`batch.num.messages=${items.length}`, "queue.buffering.max.messages=900000", "linger.ms=20000"];
    const roomy = ["batch.size=90000000", "message.max.bytes=90000000"];
    return produce(broker, topic, items, "-z", codec, ...[...oneBatch, ...roomy].flatMap((each) => ["-X", each]));
  };
  const padded = (task: string, count: number) =>
    runsOf(task, 0, count).map((run) => JSON.stringify(run) + " ".repeat(900_000));
  for (const codec of ["gzip", "snappy", "lz4", "zstd"]) {
    await produceBatch(padded(`over-${codec}`, 38), codec);
    await produceBatch(padded(codec, 37), codec);
  }
  await produceBatch(Array(250_001).fill("x"), "zstd");
  await produceBatch(runsOf("last", 0, 2), "zstd");

  const system = await startUp({ env });
  onTestFinished(() => system.stop());
  const { events, recentRejects, gaps } = await system.settle(4 * 37 + 2);
  expect({ events, gaps }).toEqual({ events: { accepted: 4 * 37 + 2, duplicates: 0, rejected: 5 }, gaps: [] });
  expect(recentRejects.at(-1)).toMatchObject({
    source: `${topic}/0@37`,
    reason: expect.stringContaining("the batch of offsets 0 to 37 is larger than 33554432 bytes"),
  });
});

test("lz4 frames with block checksums decode to the right bytes", async () => {
  const bytes = Buffer.from(JSON.stringify(runsOf("lz4", 0, 2_000)));
  const frame = await compressFrame(bytes, { blockChecksums: true, contentChecksum: true });
  const decoded = await kafkajs.CompressionCodecs[kafkajs.CompressionTypes.LZ4]().decompress(frame);
  expect(bytes.equals(decoded)).toBe(true);
});

test("the Java producer's committed transactions count, in every codec, and its aborted ones do not", async () => {
  const { topic, env } = ownTopic(broker);
  const system = await startUp({ env });
  onTestFinished(() => system.stop());
  const source = fileURLToPath(new URL("fixtures/TransactionalProducer.java", import.meta.url));
  await promisify(execFile)("java", [...JVM_FLAGS, "-cp", kafkaClassPath(), source, broker, topic]);

  // The topic ends in an aborted transaction and its marker, which must not be taken for lag or for a gap.
  expect(await system.settle(10)).toMatchObject({ events: { accepted: 10, rejected: 0 }, gaps: [] });
  await produce(broker, topic, runsOf("later", 0, 2));
  expect((await system.settle(12)).gaps).toEqual([]);
  const { tasks } = await system.get<{ tasks: TaskStatus[] }>("/v1/tasks");
  const samples = Object.fromEntries(tasks.map(({ task, samples }) => [task, samples]));
  expect(samples).toEqual({ none: 2, gzip: 2, snappy: 2, lz4: 2, zstd: 2, later: 2 });
});

test("a topic that is deleted and made again is read from its start", async () => {
  const { topic, env } = ownTopic(broker);
  let system = await startUp({ env });
  onTestFinished(() => system.stop());
  await produce(broker, topic, runsOf("reborn", 0, 2));
  await system.settle(2);
  await system.process.end();

  await withAdmin(broker, (admin) => admin.deleteTopics({ topics: [topic] }));
  await produce(broker, topic, runsOf("reborn", 2, 4));
  system = await startUp({ env, dataDir: system.dataDir });
  expect((await system.settle(6, 60_000)).events.accepted).toBe(6);
});
