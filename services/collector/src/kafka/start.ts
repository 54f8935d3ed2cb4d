import { needing, type Service, waitUntil } from "@runcast/service-kit";
import type { Redis } from "@runcast/store";
import type { CollectorConfig } from "../config.ts";
import type { Gate } from "../gate.ts";
import type { DurableStore } from "../intake.ts";
import { Cluster } from "./cluster.ts";
import { deadLetterSender } from "./dead-letters.ts";
import type { Feed } from "./feed.ts";
import { COUNTED_HEADER, messageStore } from "./message-store.ts";
import { Positions } from "./positions.ts";
import { Session } from "./session.ts";

const CHECK_MS = 1_000;
const WARM_UP_MS = 15_000;

interface KafkaParts {
  config: CollectorConfig;
  redis: Redis;
  gate: Gate;
  feeds: Feed[];
}

/** Reads the feeds until the service stops, and gives the way to make HTTP events durable in the events topic. */
export async function startKafka(service: Service, { config, redis, gate, feeds }: KafkaParts): Promise<DurableStore> {
  const { kafkaTopic, kafkaRejectedTopic = `${kafkaTopic}.rejected` } = config;
  const cluster = await Cluster.connect(service, config);
  const ensureFeedTopics = () => Promise.all(feeds.map(({ topic }) => cluster.ensureTopic(topic)));
  await ensureFeedTopics();
  await cluster
    .ensureTopic(kafkaRejectedTopic)
    .catch((error: unknown) => service.log.warn({ err: error }, "rejected messages will only be listed in the status"));

  // A new topic's leaders, and a new cluster's group coordinator, take a moment to appear.
  const probe = () => Promise.all([cluster.offsetRanges(kafkaTopic), cluster.committedOffset(kafkaTopic, 0)]);
  await waitUntil(WARM_UP_MS, () => probe().then(Boolean, () => service.stopping.aborted));

  const positions = new Positions(cluster, redis, gate);
  // Before the service is ready, since producers start then. If it fails, reading the topic tries again.
  await Promise.allSettled(feeds.map(({ topic }) => positions.adopt(topic)));

  const storeMessages = messageStore(gate, deadLetterSender(cluster, kafkaRejectedTopic, service.log));
  let session: Session | undefined;
  service.repeat("reading Kafka", async () => {
    await cluster.identify();
    await ensureFeedTopics();
    session = new Session({ service, cluster, redis, positions, feeds, storeMessages });
    await session.run();
  });
  service.repeat("checking the Kafka positions", async () => session?.check(), CHECK_MS);
  service.readyWhen("kafka", async () => {
    if (service.isFailing("reading Kafka")) throw new Error("the consumer has crashed");
    await cluster.offsetRanges(kafkaTopic);
  });

  // Redis comes first, or the consumer could store the events before this does, and they would seem duplicates.
  // Duplicates are sent too: they may be the retry of a request that failed between the two steps.
  return async (candidates) => {
    const stored = await gate.admit(candidates);
    const messages = candidates
      .filter((_candidate, index) => !gate.refusalOf(stored.verdicts[index]!))
      .map(({ event, text }) => ({ key: event.workflow, value: text, headers: { [COUNTED_HEADER]: "" } }));
    if (messages.length > 0) await needing("Kafka", cluster.send(kafkaTopic, messages));
    return stored;
  };
}
