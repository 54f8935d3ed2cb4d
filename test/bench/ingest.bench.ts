import { Redis } from "ioredis";
import { startLocalRedis } from "../../infra/local/redis.ts";
import { kafkaClient } from "../support/topics.ts";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { cpuSeconds, SERVICES, withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

// With more runs than half their history, events would count as a backlog, which spares the trainer.
const { types, history, runs } = sizesFromFlags({ types: 50, history: 2_000, runs: 1_000 });
const events = types * runs;

const TRAINING_TIMEOUT_MS = 3_600_000;
const PEER_ROUNDS = 5;

const streamOf = (text: string) => `events:${(JSON.parse(text) as { workflow: string }).workflow}`;

/** The peer: parses each message and appends it to a Redis stream, in one pipeline per fetch. Gives its rate. */
async function pipelinedConsumer(broker: string, topic: string): Promise<number> {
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
          const texts = batch.messages.map(({ value }) => value!.toString());
          await redis.pipeline(texts.map((text) => ["xadd", streamOf(text), "*", "event", text])).exec();
          stored += texts.length;
          if (stored === events) resolve();
        },
      });
      reading.catch(reject);
    });
    return (1000 * events) / (performance.now() - startedAtMs!);
  } finally {
    await consumer.disconnect();
    redis.disconnect();
    await server.remove();
  }
}

await withKafka(async (broker) => {
  const measuredEvents = () => batchesOf({ types, runsPerType: runs, firstRun: history });
  const [peers, { topic, env }] = [await newTopic(broker), await newTopic(broker)];
  await fillTopic(broker, peers.topic, measuredEvents());
  await fillTopic(broker, topic, batchesOf({ types, runsPerType: history }));
  // The peer takes a second, which is too short to trust once.
  const peerRates = [];
  while (peerRates.length < PEER_ROUNDS) peerRates.push(await pipelinedConsumer(broker, peers.topic));
  const peer = peerRates.sort((a, b) => a - b)[PEER_ROUNDS >> 1]!;

  await withStack(env, async (stack) => {
    console.error(`Training on ${whole(types * history)} events, so that every later one meets a model`);
    await stack.api("predictor").settle(types * history, TRAINING_TIMEOUT_MS);
    await fillTopic(broker, topic, measuredEvents());
    const measured = [...SERVICES.map((name) => stack.processes[name]), stack.redis];
    const before = measured.map(cpuSeconds);
    const rate = await learningRate(stack, types * history + events);
    const cpu = measured.map((each, at) => whole((1e6 * (cpuSeconds(each) - before[at]!)) / events));

    console.log(`${whole(events)} events in ${types} task types.`);
    printTable(
      ["consumer", "events/s"],
      [
        ["bare, pipelined", whole(peer)],
        ["Runcast, trained", whole(rate)],
      ],
    );
    printTable(["", ...SERVICES, "Redis"], [["CPU µs per event", ...cpu]]);
    judge([{ what: "% of the pipelined rate", value: (100 * rate) / peer, atLeast: 18 }]);
  });
});
