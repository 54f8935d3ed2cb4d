import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { mavenClassPath } from "./maven.ts";
import { freePort, LOOPBACK, LocalServer } from "./server.ts";

export const KAFKA_VERSION = "4.4.0";

/** A small heap and only the quick compiler: this broker should start fast and share a laptop. */
export const JVM_FLAGS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

const CLUSTER_HEAP = "-Xmx256m";

/** What one broker needs in place of the defaults for a cluster. */
export const SINGLE_BROKER_PROPERTIES = {
  "node.id": "1",
  "process.roles": "broker,controller",
  "controller.listener.names": "CONTROLLER",
  "offsets.topic.replication.factor": "1",
  "offsets.topic.num.partitions": "1",
  "transaction.state.log.replication.factor": "1",
  "transaction.state.log.min.isr": "1",
  "transaction.state.log.num.partitions": "1",
  "group.initial.rebalance.delay.ms": "0",
};

export interface KafkaOptions {
  port?: number;
  /** Broker properties, which override the defaults. */
  properties?: Record<string, string>;
  /** More listeners on loopback, as ports by security protocol: `{ SASL_SSL: 9094 }`. */
  listeners?: Partial<Record<"SSL" | "SASL_SSL" | "SASL_PLAINTEXT", number>>;
  /** Passwords by user name, for SCRAM-SHA-256 and SCRAM-SHA-512. */
  scramUsers?: Record<string, string>;
}

export type LocalKafka = LocalServer & { address: string; port: number };

/** The broker, the Java client and their logger. */
export function kafkaClassPath(): string {
  return mavenClassPath("kafka", [`org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`, "org.slf4j:slf4j-simple:1.7.36"]);
}

/** What the brokers of a cluster share. Each is a controller too, so any one of three can die. */
interface Quorum {
  clusterId: string;
  /** By node id, from 1. */
  controllerPorts: number[];
}

async function newQuorum(size: number): Promise<Quorum> {
  const controllerPorts = await Promise.all(Array.from({ length: size }, freePort));
  return { clusterId: randomBytes(16).toString("base64url"), controllerPorts };
}

/** One Apache Kafka broker on loopback, with its data in a new temporary folder. */
export async function startLocalKafka(options: KafkaOptions = {}): Promise<LocalKafka> {
  return startBroker(1, await newQuorum(1), options);
}

export interface LocalKafkaCluster {
  /** Node N is `brokers[N - 1]`. */
  brokers: LocalKafka[];
  /** HOST:PORT,HOST:PORT,HOST:PORT */
  addresses: string;
  remove: () => Promise<unknown>;
}

/** Three brokers on loopback. A write to a topic with three replicas needs two of them, and so outlives any one. */
export async function startLocalKafkaCluster(properties: Record<string, string> = {}): Promise<LocalKafkaCluster> {
  const quorum = await newQuorum(3);
  const replicated = { "offsets.topic.replication.factor": "3", "min.insync.replicas": "2", ...properties };
  const starts = await Promise.allSettled(
    [1, 2, 3].map((node) => startBroker(node, quorum, { properties: replicated })),
  );
  const brokers = starts.flatMap((start) => (start.status === "fulfilled" ? [start.value] : []));
  const remove = () => Promise.all(brokers.map((broker) => broker.remove()));
  const failure = starts.find((start) => start.status === "rejected");
  if (failure) await remove().then(() => Promise.reject(failure.reason));
  return { brokers, addresses: brokers.map(({ address }) => address).join(), remove };
}

async function startBroker(node: number, quorum: Quorum, options: KafkaOptions): Promise<LocalKafka> {
  const heap = quorum.controllerPorts.length > 1 ? [CLUSTER_HEAP] : [];
  const java = [...JVM_FLAGS, ...heap, "-cp", kafkaClassPath()];
  const port = options.port ?? (await freePort());
  const folder = mkdtempSync(join(tmpdir(), "runcast-kafka-"));
  const properties = brokerProperties(node, quorum, port, options);
  const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(folder, "server.properties"), lines.join(""));

  const clusterId = `--cluster-id=${quorum.clusterId}`;
  const format = ["format", "--config=server.properties", clusterId, ...scramArguments(options.scramUsers)];
  const args = [...java, "kafka.Kafka", "server.properties"];
  const server = new LocalServer({ program: "java", args, folder, ready: /Kafka Server started/ });
  try {
    await promisify(execFile)("java", [...java, "kafka.tools.StorageTool", ...format], { cwd: folder });
    await server.start();
  } catch (error) {
    await server.remove();
    throw error;
  }
  return Object.assign(server, { address: `${LOOPBACK}:${port}`, port });
}

function brokerProperties(node: number, { controllerPorts }: Quorum, port: number, options: KafkaOptions) {
  const listeners = Object.entries({ PLAINTEXT: port, ...options.listeners })
    .map(([protocol, listenerPort]) => `${protocol}://${LOOPBACK}:${listenerPort}`)
    .join(",");
  return {
    ...SINGLE_BROKER_PROPERTIES,
    "node.id": String(node),
    "controller.quorum.voters": controllerPorts.map((each, index) => `${index + 1}@${LOOPBACK}:${each}`).join(),
    listeners: `${listeners},CONTROLLER://${LOOPBACK}:${controllerPorts[node - 1]}`,
    "advertised.listeners": listeners,
    "log.dirs": "data",
    "log.cleaner.dedupe.buffer.size": String(2 ** 21),
    // After a crash the broker may not register again until its old session has expired.
    "broker.session.timeout.ms": "4000",
    "broker.heartbeat.interval.ms": "500",
    ...options.properties,
  };
}

function scramArguments(users: Record<string, string> = {}): string[] {
  return Object.entries(users).flatMap(([name, password]) =>
    ["256", "512"].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=${name},password=${password}]`),
  );
}
