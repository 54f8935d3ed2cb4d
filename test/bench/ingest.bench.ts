import { Redis } from "ioredis";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { kafkaClient } from "../support/topics.ts";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, megabytes, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

const { types, runs } = sizesFromFlags({ types: 50, runs: 2_000 });
const events = types * runs;

/** The peer: parses each message and appends it to a Redis stream, in one pipeline per fetch. */
async function bareConsumer(broker: string, topic: string) {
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
          const pipeline = redis.pipeline();
          for (const { value } of batch.messages) {
            const text = value!.toString();
            pipeline.xadd(`events:${(JSON.parse(text) as { workflow: string }).workflow}`, "*", "event", text);
          }
          await pipeline.exec();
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
  // The first reading also warms the broker, so the peer reads on both sides of Runcast and its better rate counts.
  const first = await bareConsumer(broker, topic);
  const runcast = await withStack(env, async (stack) => {
    const perSecond = await learningRate(stack, events);
    const published = (await stack.api("trainer").metrics())['runcast_trainings_total{outcome="published"}']!;
    console.log(`${whole(events)} events in ${types} task types; ${published} models were published meanwhile.`);
    return { perSecond, redisMemoryBytes: (await stack.api("predictor").status()).redisMemoryBytes };
  });
  const second = await bareConsumer(broker, topic);
  const bare = first.perSecond > second.perSecond ? first : second;

  printTable(
    ["consumer", "events/s", "Redis MB"],
    Object.entries({ "bare kafkajs": bare, "Runcast, stored and learned": runcast }).map(([name, each]) => [
      name,
      whole(each.perSecond),
      megabytes(each.redisMemoryBytes),
    ]),
  );
  judge([{ what: "% of the bare consumer's rate", value: (100 * runcast.perSecond) / bare.perSecond, atLeast: 10 }]);
});
