import { RuncastClient } from "@runcast/client";
import { withRedis } from "../support/system.ts";
import { wideTasks } from "../support/wide-tasks.ts";
import { judge, megabytes, printTable, whole } from "./support/report.ts";
import { cpuSeconds, withStack } from "./support/stack.ts";

const EVENTS_PER_REQUEST = 20;

await withStack({}, async (stack) => {
  const events = wideTasks();
  const texts = events.map((event) => JSON.stringify(event));
  const redisSeconds = async (work: () => Promise<unknown>) => {
    const before = cpuSeconds(stack.redis);
    await work();
    return cpuSeconds(stack.redis) - before;
  };
  const sendAll = async (workflow: string) => {
    for (let from = 0; from < events.length; from += EVENTS_PER_REQUEST) {
      await stack
        .api("collector")
        .send(events.slice(from, from + EVENTS_PER_REQUEST).map((each) => ({ ...each, workflow })));
    }
    await stack.api("predictor").settle();
  };

  // The peer writes each event once and reads it once, which is the least that any store does.
  const bare = await redisSeconds(() =>
    withRedis(stack.redis.url, async (redis) => {
      for (const text of texts) {
        const id = (await redis.xadd("bare", "*", "event", text))!;
        await redis.xrange("bare", id, id);
      }
    }),
  );
  const ours = await redisSeconds(() => sendAll("first"));

  const client = new RuncastClient({ redis: stack.redis.url, timeoutMs: 30_000 });
  await client.predict({ task: "unrelated" });
  let [isSending, slowestMs] = [true, 0];
  const sent = sendAll("second").finally(() => (isSending = false));
  while (isSending) {
    const askedAtMs = performance.now();
    await client.predict({ task: "unrelated" });
    slowestMs = Math.max(slowestMs, performance.now() - askedAtMs);
  }
  await sent;
  client.close();

  console.log(`${events.length} events with 5,000 parents each, ${megabytes(texts.join("").length)} MB in all.`);
  printTable(
    ["Redis's CPU, bare, s", "Redis's CPU, Runcast, s", "slowest unrelated call, ms"],
    [[bare.toFixed(2), ours.toFixed(2), whole(slowestMs)]],
  );
  judge([{ what: "Redis's CPU, over a bare write and read", value: ours / bare, atMost: 10 }]);
});
