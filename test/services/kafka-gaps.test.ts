import { beforeAll, expect, onTestFinished, test } from "vitest";
import { sharedKafka } from "../support/kafka.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, startUp } from "../support/system.ts";
import { kcat, ownTopic, produce, withAdmin } from "../support/topics.ts";

let broker: string;
beforeAll(async () => {
  broker = await sharedKafka();
});

/** Deletes a partition's messages before an offset, as retention would. */
const expire = (topic: string, partition: number, offset: number) =>
  withAdmin(broker, async (admin) => {
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition, offset: String(offset) }] });
  });

const gapOf = (source: string, offsets: string) => ({ source, detail: expect.stringContaining(`offsets ${offsets} `) });

test("messages that expire while the collector is stopped are a gap, whatever it had read or committed", async () => {
  const { topic, env } = ownTopic(broker);
  let system = await startUp({ env });
  onTestFinished(() => system.stop());
  async function whileStopped(work: () => Promise<unknown>) {
    await system.process.end();
    await work();
    system = await startUp({ env, dataDir: system.dataDir });
  }

  await whileStopped(async () => {
    await produce(broker, topic, runsOf("align", 0, 4));
    await expire(topic, 0, 4);
    await produce(broker, topic, runsOf("align", 4, 1));
  });
  expect((await system.settle(1)).gaps).toMatchObject([gapOf(`${topic}/0`, "0 to 3")]);

  // The group's commits expire too, a partition is added, and no later message comes to show the hole.
  await whileStopped(async () => {
    await eventually("an empty group", () => withAdmin(broker, (admin) => admin.deleteGroups([topic])));
    await withAdmin(broker, (admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 2 }] }));
    await produce(broker, topic, runsOf("align", 5, 2), "-p", "0");
    await eventually("the new partition", () =>
      produce(broker, topic, runsOf("align", 7, 3), "-p", "1").then(() => true),
    );
    await expire(topic, 0, 7);
    await expire(topic, 1, 3);
  });
  await eventually("both gaps", async () => (await system.status()).gaps.length === 3);
  expect((await system.settle()).gaps).toEqual(
    expect.arrayContaining([
      expect.objectContaining(gapOf(`${topic}/0`, "5 to 6")),
      expect.objectContaining(gapOf(`${topic}/1`, "0 to 2")),
    ]),
  );
});

test("a valid event that is too old to be checked is copied to the rejected topic, and then passed", async () => {
  const { topic, env } = ownTopic(broker);
  const system = await startUp({ env: { ...env, RUNCAST_IDS_PER_WORKFLOW: "5" } });
  onTestFinished(() => system.stop());
  await produce(broker, topic, runsOf("align", 10, 10));
  await system.settle(10);
  await produce(broker, topic, [...runsOf("align", 0, 1), ...runsOf("align", 20, 1)]);
  await eventually("the reject", async () => (await system.settle(11)).events.rejected > 0);
  await produce(broker, topic, runsOf("align", 21, 1));
  expect(await system.settle(12)).toMatchObject({
    events: { duplicates: 0, rejected: 1 },
    recentRejects: [{ id: "align-0" }],
  });
  const letters = await kcat(broker, ["-C", "-t", `${topic}.rejected`, "-e"]);
  expect(JSON.parse(letters)).toMatchObject({ id: "align-0" });
});

test("what a topic deleted before Runcast first met it is no gap", async () => {
  const { topic, env } = ownTopic(broker);
  await produce(broker, topic, runsOf("align", 0, 5));
  await expire(topic, 0, 4);
  const system = await startUp({ env });
  onTestFinished(() => system.stop());
  expect(await system.settle(1)).toMatchObject({ events: { accepted: 1 }, gaps: [] });
});
