import { setTimeout } from "node:timers/promises";
import type { TaskEventInput } from "@runcast/contract";
import type { Status } from "@runcast/store";
import { startLocalKafka } from "../../../infra/local/kafka.ts";
import { kafkaClient, ownTopic, withAdmin } from "../../support/topics.ts";
import type { Stack } from "./stack.ts";

const POLL_MS = 100;
const TRANSACTION_TIMEOUT_MS = 600_000;

export async function withKafka<T>(work: (broker: string) => Promise<T>): Promise<T> {
  const kafka = await startLocalKafka();
  try {
    return await work(kafka.address);
  } finally {
    await kafka.remove();
  }
}

/** A topic, with the settings that have a system read it. */
export async function newTopic(broker: string, numPartitions = 1) {
  const own = ownTopic(broker);
  const topics = [{ topic: own.topic, numPartitions }];
  await withAdmin(broker, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  return own;
}

/** In one transaction, so that a running consumer gets all of them at once and shares the cores with no producer. */
export async function fillTopic(broker: string, topic: string, batches: Iterable<TaskEventInput[]>): Promise<void> {
  const options = { transactionalId: topic, idempotent: true, transactionTimeout: TRANSACTION_TIMEOUT_MS };
  const producer = kafkaClient(broker).producer({ ...options, maxInFlightRequests: 1 });
  await producer.connect();
  const transaction = await producer.transaction();
  for (const batch of batches) {
    await transaction.send({ topic, messages: batch.map((event) => ({ value: JSON.stringify(event) })) });
  }
  await transaction.commit();
  await producer.disconnect();
}

/** Trainers' notices count in the fold's lag too, so this errs low until the lag is gone. */
const learned = ({ events, foldLag }: Status) => events.accepted - foldLag;

/** Events stored and learned per second, from when the first has been read until there are `total`. */
export async function learningRate({ api }: Stack, total: number): Promise<number> {
  const statusWhen = async (holds: (status: Status) => boolean) => {
    for (; ; await setTimeout(POLL_MS)) {
      const status = await api("predictor").status();
      if (status.events.rejected > 0) throw new Error(`an event was rejected: ${status.recentRejects[0]?.reason}`);
      if (holds(status)) return status;
    }
  };
  const before = await statusWhen(() => true);
  const first = await statusWhen(({ events }) => events.accepted > before.events.accepted || events.accepted >= total);
  const startedAtMs = performance.now();
  await statusWhen((status) => learned(status) >= total);
  return (1000 * (total - learned(first))) / (performance.now() - startedAtMs);
}
