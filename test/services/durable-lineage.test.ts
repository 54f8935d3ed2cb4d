import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lineage } from "../../packages/importers/test/samples.ts";
import { sharedKafka } from "../support/kafka.ts";
import { eventually, startUp, withRedis } from "../support/system.ts";
import { kcat, ownTopic, produce } from "../support/topics.ts";

test.each(["Kafka", "the event log"])("acknowledged OpenLineage halves outlive Redis, in %s", async (backing) => {
  const broker = backing === "Kafka" ? await sharedKafka() : undefined;
  const kafka = broker === undefined ? undefined : ownTopic(broker);
  const system = await startUp({ env: kafka?.env });
  onTestFinished(() => system.stop());
  const post = (message: object) => system.post("/api/v1/lineage?workflow=named", message);
  const durations = async () => {
    const lines = (await (await system.request("/v1/export")).text()).split("\n").filter(Boolean);
    const events = lines.map((line) => JSON.parse(line));
    return events.map(({ workflow, id, durationSeconds }) => `${workflow}/${id}: ${durationSeconds}`).sort();
  };

  await post(lineage("START", "whole", 0));
  await post(lineage("COMPLETE", "whole", 10));
  await post(lineage("START", "started", 0));
  await system.post("/api/v1/lineage/batch?workflow=named", [lineage("COMPLETE", "ended", 30)]);
  expect((await system.settle(3)).events).toEqual({ accepted: 3, duplicates: 0, rejected: 0 });

  await withRedis(system.redis, (redis) => redis.flushall());
  // The other halves do not wait for the refill.
  await eventually("the end", () => post(lineage("COMPLETE", "started", 20)));
  await eventually("the start", () => post(lineage("START", "ended", 0)));
  await eventually("all three runs", async () => (await durations()).length === 3, 60_000);
  expect(await durations()).toEqual(["named/ended: 30", "named/started: 20", "named/whole: 10"]);
  expect(await system.settle()).toMatchObject({ events: { rejected: 0 }, gaps: [] });
  expect(await system.rpc("overruns", {})).toMatchObject({ running: 0 });

  if (kafka) {
    const damaged = { lineageNote: 1, address: {}, half: { status: "running", spec: { id: "damaged" } } };
    await produce(broker!, kafka.topic, [
      damaged,
      { lineageNote: 1, half: 7 },
      { id: "next", task: "a", durationSeconds: 1 },
    ]);
    await eventually("the event behind damaged notes", async () => (await durations()).length === 4, 60_000);
  }

  const folder = join(system.dataDir, "events");
  const stored = kafka
    ? await kcat(broker!, ["-C", "-t", kafka.topic, "-e"])
    : readdirSync(folder)
        .map((file) => readFileSync(join(folder, file), "utf8"))
        .join();
  expect(stored).toContain("lineageNote");
  expect(stored).not.toContain("hunter2");
});
