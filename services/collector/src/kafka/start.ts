import { needing, type Service, waitUntil } from "@runcast/service-kit";
import type { Store } from "@runcast/store";
import type { CollectorConfig } from "../config.ts";
import { chunksOf } from "../events.ts";
import type { Gate } from "../gate.ts";
import type { Backing } from "../intake.ts";
import { Cluster } from "./cluster.ts";
import { DeadLetters } from "./dead-letters.ts";
import type { Feed } from "./feed.ts";
import { COUNTED_HEADER, messageStore } from "./message-store.ts";
import { Positions } from "./positions.ts";
import { Session } from "./session.ts";

const CHECK_MS = 1_000;
const WARM_UP_MS = 15_000;
/** One key keeps the notes in one partition, and so in order. */
const NOTE_KEY = "runcast-note";

interface KafkaParts {
  config: CollectorConfig;
  store: Store;
  gate: Gate;
  feeds: Feed[];
}

/** Reads the feeds until the service stops, and gives the way to make HTTP events durable in the events topic. */
export async function startKafka(service: Service, { config, store, gate, feeds }: KafkaParts): Promise<Backing> {
  const { kafkaTopic, kafkaRejectedTopic = `${kafkaTopic}.rejected` } = config;
  const cluster = await Cluster.connect(service, config);
  const ensureFeedTopics = () => Promise.all(feeds.map(({ topic }) => cluster.ensureTopic(topic)));
  await ensureFeedTopics();
  await cluster
    .ensureTopic(kafkaRejectedTopic)
    .catch((error: unknown) =>
      service.log.warn({ err: error }, "rejected messages will wait in Redis for their topic"),
    );

  // A new topic's leaders, and a new cluster's group coordinator, take a moment to appear.
  const probe = () => Promise.all([cluster.offsetRanges(kafkaTopic), cluster.committedOffset(kafkaTopic, 0)]);
  await waitUntil(WARM_UP_MS, () => probe().then(Boolean, () => service.stopping.aborted));

  const positions = new Positions(cluster, store, gate);
  // Before the service is ready, since producers start then. If it fails, reading the topic tries again.
  await Promise.allSettled(feeds.map(({ topic }) => positions.adopt(topic)));

  const deadLetters = new DeadLetters({ service, cluster, store, gate }, kafkaRejectedTopic);
  const storeMessages = messageStore(gate, deadLetters);
  let session: Session | undefined;
  service.repeat("reading Kafka", async () => {
    await cluster.identify();
    await ensureFeedTopics();
    session = new Session({ service, cluster, store, positions, feeds, storeMessages });
    await session.run();
  });
  service.repeat("checking the Kafka positions", async () => session?.check(), CHECK_MS);
  service.readyWhen("kafka", async () => {
    if (service.isFailing("reading Kafka")) throw new Error("the consumer has crashed");
    await cluster.offsetRanges(kafkaTopic);
  });

  // Redis comes first, or the consumer could store the events before this does, and they would seem duplicates.
  // Duplicates are sent too: they may be the retry of a request that failed between the two steps.
  const storeDurably: Backing["store"] = async (candidates, notes) => {
    const stored = await gate.admit(candidates);
    const events = candidates.filter((_candidate, index) => !gate.refusalOf(stored.verdicts[index]!));
    const messages = [
      ...notes.map((value) => ({ key: NOTE_KEY, value })),
      ...events.map(({ event, text }) => ({ key: event.workflow, value: text })),
    ].map((message) => ({ ...message, headers: { [COUNTED_HEADER]: "" } }));
    for (const batch of chunksOf(messages, ({ value }) => value.length))
      await needing("Kafka", cluster.send(kafkaTopic, batch));
    return stored;
  };
  const copyRejects: Backing["copyRejects"] = (rejects) =>
    deadLetters.send(rejects.map(({ source, reason, text }) => ({ source, reason, message: { value: text ?? null } })));
  return { store: storeDurably, copyRejects };
}
