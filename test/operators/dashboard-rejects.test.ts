import { expect, test } from "vitest";
import { useDashboard } from "../support/dashboard.ts";
import { sharedKafka } from "../support/kafka.ts";
import { eventually } from "../support/system.ts";
import { ownTopic, produce } from "../support/topics.ts";

let broker: string;
let topic: string;
const dashboard = useDashboard(async () => {
  broker = await sharedKafka();
  const own = ownTopic(broker);
  topic = own.topic;
  return { env: own.env };
});

test("rejects from Kafka and HTTP are named and grouped by reason, and a flood hides no other", async () => {
  const { page, system } = dashboard;
  const negative = (id: string, workflow: string) => ({ id, workflow, task: "align", durationSeconds: -1 });
  await produce(broker, topic, [
    negative("<b>rare</b>", "chipseq"),
    { id: "nameless".repeat(20), workflow: "rnaseq", durationSeconds: 1 },
  ]);
  await eventually("the first rejects", async () => (await system.status()).events.rejected === 2);
  await produce(
    broker,
    topic,
    Array.from({ length: 150 }, (_, n) => negative(`flood-${n}`, "rnaseq")),
  );
  await system.request("/v1/events", { method: "POST", body: "not JSON" });

  await dashboard.open("rejected");
  await dashboard.shows("153 events in all");
  const textOf = (reason: RegExp) => page.getByRole("region", { name: reason }).innerText();
  expect(await textOf(/^durationSeconds: /)).toMatch(
    /151 times.*flood-\d+\s+align rnaseq.*<b>rare<\/b>\s+align chipseq/s,
  );
  expect(await textOf(/^task: /)).toMatch(new RegExp(`1 time.*namelessnameless.*rnaseq.*${topic}`, "s"));
  expect(await textOf(/^body: is not valid JSON/)).toContain("1 time");
  await dashboard.expectLegible();
});

test("every bad field is named, and an event without an id is found by its position", async () => {
  const { page, system } = dashboard;
  const bad = { task: "align", durationSeconds: 1, machine: { vcpus: "four" }, usage: { cpuSeconds: -1 } };
  await produce(broker, topic, [bad]);
  await system.send([{ id: "good", task: "align", durationSeconds: 1 }, bad]);
  await dashboard.open("rejected");
  const card = page.getByRole("region", { name: /^id: .*; machine\.vcpus: .*; usage\.cpuSeconds: / });
  await card.getByText("2 times").waitFor();
  expect(await card.innerText()).toMatch(/partition \d+, offset \d+/);
  expect(await card.innerText()).toContain("event 2 of its request");
});
