import { Redis } from "ioredis";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { kafkaClient } from "../support/topics.ts";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, megabytes, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { type Stack, withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

const { types, runs } = sizesFromFlags({ types: 50, runs: 2_000 });
const events = types * runs;

const TRAINING_TIMEOUT_MS = 1_800_000;

interface Rate {
  perSecond: number;
  redisMemoryBytes: number;
  models?: number;
}

type Append = (redis: Redis, texts: string[]) => Promise<unknown>;

const streamOf = (text: string) => `events:${(JSON.parse(text) as { workflow: string }).workflow}`;

const inOnePipeline: Append = (redis, texts) =>
  redis.pipeline(texts.map((text) => ["xadd", streamOf(text), "*", "event", text])).exec();

const oneByOne: Append = async (redis, texts) => {
  for (const text of texts) await redis.xadd(streamOf(text), "*", "event", text);
};

/** The peer: parses each message and appends it to a Redis stream. */
async function bareConsumer(broker: string, topic: string, append: Append) {
  const server = await startLocalRedis();
  const redis = new Redis(server.url);
  const consumer = kafkaClient(broker).consumer({ groupId: `bare-${performance.now()}`, maxWaitTimeInMs: 500 });
  try {
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    let stored = 0;
    let startedAtMs: number | undefined;
    await new Promise<void>((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      const reading = consumer.run({
        async eachBatch({ batch }) {
          startedAtMs ??= performance.now();
          await append(
            redis,
            batch.messages.map(({ value }) => value!.toString()),
          );
          stored += batch.messages.length;
          if (stored === events) resolve();
        },
      });
      reading.catch(reject);
    });
    const perSecond = (1000 * events) / (performance.now() - startedAtMs!);
    return { perSecond, redisMemoryBytes: Number(/used_memory:(\d+)/.exec(await redis.info("memory"))![1]) };
  } finally {
    await consumer.disconnect();
    redis.disconnect();
    await server.remove();
  }
}

/** It takes two seconds, which is too short to trust once. */
async function pipelinedConsumer(broker: string, topic: string) {
  const results = [];
  for (let round = 0; round < 3; round++) results.push(await bareConsumer(broker, topic, inOnePipeline));
  return results.sort((a, b) => a.perSecond - b.perSecond)[1]!;
}

async function runcast(stack: Stack, total: number) {
  const published = async () => (await stack.api("trainer").metrics())['runcast_trainings_total{outcome="published"}']!;
  const before = await published();
  const perSecond = await learningRate(stack, total);
  const { redisMemoryBytes } = await stack.api("predictor").status();
  return { perSecond, redisMemoryBytes, models: (await published()) - before };
}

await withKafka(async (broker) => {
  const { topic, env } = await newTopic(broker);
  await fillTopic(broker, topic, batchesOf({ types, runsPerType: runs }));
  // The slower peer reads first, which also warms the broker.
  const waiting = await bareConsumer(broker, topic, oneByOne);
  const pipelined = await pipelinedConsumer(broker, topic);
  const { empty, trained } = await withStack(env, async (stack) => {
    const empty = await runcast(stack, events);
    // Training cannot keep up with a backlog, so many of those events were scored without a model. These all meet one.
    await stack.api("predictor").settle(events, TRAINING_TIMEOUT_MS);
    await stack.processes.collector.end();
    await fillTopic(broker, topic, batchesOf({ types, runsPerType: runs, firstRun: runs }));
    await stack.processes.collector.start();
    return { empty, trained: await runcast(stack, 2 * events) };
  });

  console.log(`${whole(events)} events in ${types} task types.`);
  const percentOf = (peer: Rate, { perSecond }: Rate) => (100 * perSecond) / peer.perSecond;
  const row = (name: string, rate: Rate) => [
    name,
    whole(rate.perSecond),
    ...[waiting, pipelined].map((peer) => percentOf(peer, rate).toFixed(1)),
    megabytes(rate.redisMemoryBytes),
    String(rate.models ?? ""),
  ];
  printTable(
    ["consumer", "events/s", "% of one by one", "% of pipelined", "Redis MB", "models published"],
    [
      row("bare, one by one", waiting),
      row("bare, pipelined", pipelined),
      row("Runcast, starting empty", empty),
      row("Runcast, as many again, all trained", trained),
    ],
  );
  judge([
    { what: "starting empty: % of the rate one by one", value: percentOf(waiting, empty), atLeast: 10 },
    { what: "starting empty: % of the pipelined rate", value: percentOf(pipelined, empty), atLeast: 10 },
  ]);
});
