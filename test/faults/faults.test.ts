import { taskKey } from "@runcast/contract";
import { readStatus } from "@runcast/store";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { type LocalKafka, startLocalKafka } from "../support/kafka.ts";
import { type LocalRedis, startLocalRedis } from "../support/redis.ts";
import { startRelay } from "../support/relay.ts";
import { eventually, type RuncastProcess, withRedis, withStore } from "../support/system.ts";
import { withAdmin } from "../support/topics.ts";
import { markRedisFile } from "./redis-faults.ts";
import { type Rig, startRig } from "./rig.ts";
import { MODELLED, Traffic } from "./traffic.ts";

let kafka: LocalKafka;
let server: LocalRedis;
let relay: Awaited<ReturnType<typeof startRelay>>;
let rig: Rig;
let traffic: Traffic;

beforeAll(async () => {
  [kafka, server] = await Promise.all([
    startLocalKafka(),
    startLocalRedis({ config: ["auto-aof-rewrite-percentage 0"] }),
  ]);
  relay = await startRelay(server.port);
  const servicesRedisUrl = `redis://:${server.password}@127.0.0.1:${relay.port}`;
  rig = await startRig({ brokers: kafka.address, redisUrl: server.url, servicesRedisUrl });
  traffic = new Traffic(rig);
});
afterAll(async () => {
  await rig?.remove();
  relay?.close();
  await Promise.all([kafka?.remove(), server?.remove()]);
});

beforeEach(async () => {
  traffic.start();
  await eventually("a first model", () => traffic.modelled > 0);
  await traffic.flows();
});
// Each test shows that its fault hit work in progress. This shows that nothing came of it.
afterEach(() => traffic.verify());

const status = () => withStore(server.url, readStatus);

/** Waits until a count has risen above what it is now. */
function rises(what: string, count: () => number | Promise<number>) {
  return Promise.resolve(count()).then((before) => eventually(what, async () => (await count()) > before));
}

/** Freezes a service until `caught` shows it with work in its hands, then kills it. */
async function killAtWork(service: RuncastProcess, caught: () => Promise<unknown>) {
  process.kill(service.pid, "SIGSTOP");
  await caught();
  await service.end("SIGKILL");
}

test("a collector is killed, and the other takes over its shards and its partitions", async () => {
  const foldedBy = async (collector: RuncastProcess) =>
    (await rig.apiAt(collector).metrics()).runcast_folded_events_total!;
  for (const collector of rig.collectors) await rises("each collector to fold", () => foldedBy(collector));
  const victim = rig.collectors[0]!;
  await killAtWork(victim, () => eventually("unfolded events", async () => (await status()).foldLag > 0));
  await rises("a failed POST", () => traffic.failed.http);
  await traffic.stop();
  await rig.api.settle(traffic.acknowledged.length);
  traffic.start();
  await victim.start();
});

test("both collectors are killed, and rebalance as they come back", async () => {
  await Promise.all(rig.collectors.map((collector) => collector.end("SIGKILL")));
  await rises("events to pile up in Kafka", () => traffic.done.kafka);
  expect((await status()).events.accepted).toBeLessThan(traffic.acknowledged.length);
  const marks = rig.collectors.map(({ output }) => output.length);
  for (const collector of rig.collectors) await collector.start();
  await eventually("each to own one partition", () =>
    rig.collectors.every(({ output }, at) => /"assignment":\{"[^"]+":\[\d\]/.test(output.slice(marks[at]))),
  );
});

test("the trainer is killed while it trains", async () => {
  const { pid } = rig.trainer;
  await eventually("a training under way", async () => {
    process.kill(pid, "SIGSTOP");
    if ((await status()).training.active > 0) return true;
    process.kill(pid, "SIGCONT");
    return false;
  });
  await rig.trainer.end("SIGKILL");
  await rig.trainer.start();
});

test("the predictor is killed with calls in flight", async () => {
  await killAtWork(rig.predictor, () => rises("a call to time out", () => traffic.failed.rpc));
  await rig.predictor.start();
  expect(await rig.api.post("/v1/predict", MODELLED)).toMatchObject({ basis: "model" });
});

test("Redis is killed and loses its last writes, while HTTP keeps answering from cached models", async () => {
  const cutTail = await markRedisFile(server);
  const acceptedAtMark = (await status()).events.accepted;
  await eventually("events to lose", async () => (await status()).events.accepted > acceptedAtMark + 20);
  const failedPredictions = traffic.failed.predict;
  await server.kill();
  cutTail();
  await rises("a failed POST", () => traffic.failed.http);
  await rises("answers without Redis", () => traffic.modelled);
  expect(traffic.failed.predict).toBe(failedPredictions);
  expect((await rig.api.request("/readyz")).status).toBe(503);
  await server.start();
});

test("every connection to Redis is silently dropped", async () => {
  relay.silence();
  await rises("a call to time out", () => traffic.failed.rpc);
  expect(relay.swallowedBytes()).toBeGreaterThan(0);
});

test("Redis fills to its memory limit", async () => {
  await withRedis(server.url, async (redis) => {
    await redis.config("SET", "maxmemory", 64 * 2 ** 20);
    await redis.setrange("ballast", 80 * 2 ** 20, "x");
    await rises("a refused POST", () => traffic.failed.http);
    await rises("answers from a full Redis", () => traffic.modelled);
    await rises("events to pile up in Kafka", async () => (await status()).consumerLag);
    expect((await rig.apiAt(rig.collectors[0]!).request("/readyz")).status).toBe(503);
    await redis.del("ballast");
    await redis.config("SET", "maxmemory", 0);
  });
});

test("the broker is killed", async () => {
  await kafka.kill();
  await rises("a POST that is not acknowledged", () => traffic.failed.http);
  await rises("answers without Kafka", () => traffic.done.rpc);
  await kafka.start();
});

test("partitions are added", async () => {
  await withAdmin(kafka.address, async (admin) => {
    await admin.createPartitions({ topicPartitions: [{ topic: rig.topic, count: 4 }] });
    await eventually("events in the new partitions", async () => {
      const offsets = await admin.fetchTopicOffsets(rig.topic);
      return offsets.length === 4 && offsets.every(({ high }) => Number(high) > 0);
    });
  });
});

test("a stored model is corrupted, and is trained again", async () => {
  const key = taskKey({ workflow: "default", task: MODELLED.task });
  const version = await withStore(server.url, async (store) => {
    const { redis, keys } = store.shardOfTask(key);
    const models = keys.models(key);
    const serving = await redis.hget(models, "serving");
    const bytes = (await redis.hgetBuffer(models, `model:${serving}`))!;
    bytes[bytes.length >> 1]! ^= 0xff;
    await redis.hset(models, `model:${serving}`, bytes);
    return Number(serving);
  });
  await rig.trainer.end();
  await rig.predictor.end();
  await rig.predictor.start();
  expect(await rig.api.rpc("predict", MODELLED)).toMatchObject({ basis: "history", seconds: expect.any(Number) });
  await rig.trainer.start();
  await rises("answers from a model", () => traffic.modelled);
  expect(await rig.api.rpc("predict", MODELLED)).toMatchObject({ model: { version: version + 1 } });
});

test("Redis is emptied, and refills from Kafka", async () => {
  await withRedis(server.url, (redis) => redis.flushall());
  expect((await status()).events.accepted).toBeLessThan(traffic.acknowledged.length);
});
