import { setTimeout } from "node:timers/promises";
import type { TaskEventInput } from "@runcast/contract";
import { expect, onTestFinished, test } from "vitest";
import { startLocalKafkaCluster } from "../support/kafka.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, startUp, withRedis } from "../support/system.ts";
import { ownTopic, produce, withAdmin } from "../support/topics.ts";

const BATCH_RUNS = 4;

test("with the leader of three brokers killed while events flow, each acknowledged event counts once", async () => {
  const { brokers, addresses, remove } = await startLocalKafkaCluster();
  onTestFinished(remove);
  const { topic, env } = ownTopic(addresses);
  const system = await startUp({ env });
  onTestFinished(() => system.stop());
  const partition = async () =>
    (await withAdmin(addresses, (admin) => admin.fetchTopicMetadata({ topics: [topic] }))).topics[0]!.partitions[0]!;

  const acknowledged = { kafka: [] as string[], http: [] as string[] };
  let flowing = true;
  onTestFinished(() => void (flowing = false));
  async function flow(route: keyof typeof acknowledged, send: (events: TaskEventInput[]) => Promise<unknown>) {
    for (let from = 0; flowing; from += BATCH_RUNS) {
      const events = runsOf(route, from, BATCH_RUNS);
      await eventually(`a batch over ${route}`, () => send(events).then(() => true));
      acknowledged[route].push(...events.map(({ id }) => id));
      await setTimeout(100);
    }
  }
  const flows = Promise.all([
    flow("kafka", (events) => produce(addresses, topic, events, "-X", "acks=all", "-X", "message.timeout.ms=5000")),
    flow("http", system.send),
  ]);
  async function bothAreLearned() {
    const [kafka, http] = [acknowledged.kafka.length + 20, acknowledged.http.length + 20];
    await eventually("acknowledgements", () => acknowledged.kafka.length >= kafka && acknowledged.http.length >= http);
    await eventually(
      "the consumer",
      async () => (await system.rpc<{ samples: number }>("predict", { task: "kafka" })).samples >= kafka,
    );
  }

  await bothAreLearned();
  const { leader } = await eventually("three replicas in sync", async () => {
    const state = await partition();
    return state.isr.length === 3 ? state : undefined;
  });
  await brokers[leader - 1]!.kill();
  await bothAreLearned();
  expect((await partition()).leader).not.toBe(leader);
  flowing = false;
  await flows;

  const ids = [...acknowledged.kafka, ...acknowledged.http].sort();
  async function expectEachOnce() {
    expect(await system.settle(ids.length)).toMatchObject({ events: { accepted: ids.length, rejected: 0 }, gaps: [] });
    const lines = (await (await system.request("/v1/export")).text()).trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).id as string).sort()).toEqual(ids);
  }
  await expectEachOnce();
  // The two brokers that are left must hold them all, those that came over HTTP too.
  await withRedis(system.redis, (redis) => redis.flushall());
  await expectEachOnce();
  await eventually("readiness", () => system.get("/readyz"));
});
