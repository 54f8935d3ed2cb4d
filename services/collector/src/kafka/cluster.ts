import { type Log, messageOf, pause, readConfig, type Service, within } from "@runcast/service-kit";
import { redisSchema } from "@runcast/store";
import type { Admin, CompressionTypes, Consumer, Kafka, Message, Producer, SASLOptions } from "kafkajs";
import type { CollectorConfig } from "../config.ts";
import { kafkajs } from "./library.ts";

export interface OffsetRange {
  /** The oldest offset that Kafka retains. */
  low: number;
  /** The offset of the next message. */
  high: number;
}

interface SendOptions {
  timeoutMs?: number;
  compression?: CompressionTypes;
}

const SEND_TIMEOUT_MS = 10_000;
const REPLICAS = 3;

/** What the collector asks of Kafka. */
export class Cluster {
  id = "";
  readonly #config: CollectorConfig;
  readonly #kafka: Kafka;
  readonly #admin: Admin;
  /** One per topic: a topic that is deleted breaks every later send of a producer that has used it. */
  readonly #producers = new Map<string, Producer>();

  private constructor(config: CollectorConfig, log: Log) {
    const { kafkaCa: ca, kafkaCert: cert, kafkaKey: key, kafkaSaslMechanism: mechanism } = config;
    this.#config = config;
    this.#kafka = new kafkajs.Kafka({
      clientId: "runcast",
      brokers: config.kafkaBrokers ?? [],
      ssl: (config.kafkaTls ?? Boolean(ca ?? cert)) && { ca, cert, key },
      sasl: mechanism && ({ mechanism, username: config.kafkaUsername, password: config.kafkaPassword } as SASLOptions),
      connectionTimeout: 10_000,
      requestTimeout: 15_000,
      retry: { initialRetryTime: 100, maxRetryTime: 1_000, retries: 3 },
      // It reports every retry as an error. What does fail is logged by its caller.
      logLevel: kafkajs.logLevel.WARN,
      logCreator: () => (entry) => log.debug({ detail: entry.log.error as unknown }, `kafkajs: ${entry.log.message}`),
    });
    this.#admin = this.#kafka.admin();
  }

  /** Waits for a broker that is still starting, but not for one that refuses the credentials. */
  static async connect(service: Service, config: CollectorConfig): Promise<Cluster> {
    const cluster = new Cluster(config, service.log);
    service.onStop(() => within(2_000, cluster.#disconnect()));
    const deadlineMs = Date.now() + readConfig(redisSchema, service.env).startTimeoutSeconds * 1000;
    for (;;) {
      try {
        await cluster.#admin.connect();
        await cluster.identify();
        return cluster;
      } catch (error) {
        const problem = `cannot use Kafka at ${config.kafkaBrokers?.join()}: ${messageOf(error)}`;
        if (/SASL|certificate/.test(problem) || Date.now() > deadlineMs || service.stopping.aborted) {
          throw new Error(problem);
        }
        service.log.warn(`${problem}; trying again`);
        await pause(1_000, service.stopping);
      }
    }
  }

  /** Offsets mean nothing in another cluster, even one at the same address. */
  async identify(): Promise<void> {
    this.id = (await this.#admin.describeCluster()).clusterId;
  }

  async ensureTopic(topic: string): Promise<void> {
    if ((await this.#admin.listTopics()).includes(topic)) return;
    // Kafka's own default is one replica, which would lose acknowledged events with its broker.
    const { brokers } = await this.#admin.describeCluster();
    const replicationFactor = brokers.length >= REPLICAS ? REPLICAS : undefined;
    try {
      await this.#admin.createTopics({ topics: [{ topic, replicationFactor }], waitForLeaders: false });
    } catch (error) {
      throw new Error(`topic ${topic} does not exist and cannot be created: ${messageOf(error)}`);
    }
  }

  /** By partition. */
  async offsetRanges(topic: string): Promise<Map<number, OffsetRange>> {
    const ranges = await this.#admin.fetchTopicOffsets(topic);
    return new Map(ranges.map(({ partition, low, high }) => [partition, { low: Number(low), high: Number(high) }]));
  }

  /** Negative if the group has committed nothing. */
  async committedOffset(topic: string, partition: number): Promise<number> {
    const [offsets] = await this.#admin.fetchOffsets({ groupId: this.#config.kafkaGroup, topics: [topic] });
    return Number(offsets?.partitions.find((entry) => entry.partition === partition)?.offset ?? -1);
  }

  /** Resolves once every replica in sync has the messages. */
  async send(
    topic: string,
    messages: Message[],
    { timeoutMs = SEND_TIMEOUT_MS, compression }: SendOptions = {},
  ): Promise<void> {
    const options = { allowAutoTopicCreation: false, createPartitioner: kafkajs.Partitioners.DefaultPartitioner };
    const producer = this.#producers.get(topic) ?? this.#kafka.producer(options);
    this.#producers.set(topic, producer);
    const sent = producer.connect().then(() => producer.send({ topic, messages, compression, acks: -1 }));
    await within(timeoutMs, sent);
  }

  consumer(): Consumer {
    return this.#kafka.consumer({
      groupId: this.#config.kafkaGroup,
      sessionTimeout: this.#config.kafkaSessionSeconds * 1000,
      rebalanceTimeout: 30_000,
      heartbeatInterval: 1_000,
      maxWaitTimeInMs: 500,
      maxBytesPerPartition: 512 * 1024,
      // How soon new partitions are noticed.
      metadataMaxAge: 5_000,
      allowAutoTopicCreation: false,
      // The caller starts a new consumer after any crash, also those that kafkajs would give up on.
      retry: { retries: 3, restartOnFailure: () => Promise.resolve(false) },
    });
  }

  async #disconnect(): Promise<void> {
    await Promise.all([this.#admin, ...this.#producers.values()].map((client) => client.disconnect()));
  }
}
