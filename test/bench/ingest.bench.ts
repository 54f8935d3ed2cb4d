import { Redis } from "ioredis";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { kafkaClient } from "../support/topics.ts";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, megabytes, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

const { types, runs } = sizesFromFlags({ types: 50, runs: 2_000 });
const events = types * runs;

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

await withKafka(async (broker) => {
  const { topic, env } = await newTopic(broker);
  await fillTopic(broker, topic, batchesOf({ types, runsPerType: runs }));
  // The slower peer reads first, which also warms the broker.
  const waiting = await bareConsumer(broker, topic, oneByOne);
  const pipelined = await bareConsumer(broker, topic, inOnePipeline);
  const runcast = await withStack(env, async (stack) => {
    const perSecond = await learningRate(stack, events);
    const published = (await stack.api("trainer").metrics())['runcast_trainings_total{outcome="published"}']!;
    console.log(`${whole(events)} events in ${types} task types; ${published} models were published meanwhile.`);
    return { perSecond, redisMemoryBytes: (await stack.api("predictor").status()).redisMemoryBytes };
  });

  const measured = {
    "bare, one by one": waiting,
    "bare, pipelined": pipelined,
    "Runcast, stored and learned": runcast,
  };
  printTable(
    ["consumer", "events/s", "Redis MB"],
    Object.entries(measured).map(([name, each]) => [name, whole(each.perSecond), megabytes(each.redisMemoryBytes)]),
  );
  judge([
    { what: "% of the rate one by one", value: (100 * runcast.perSecond) / waiting.perSecond, atLeast: 10 },
    { what: "% of the pipelined rate", value: (100 * runcast.perSecond) / pipelined.perSecond, atLeast: 10 },
  ]);
});
