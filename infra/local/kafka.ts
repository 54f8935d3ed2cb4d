import { randomBytes } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mavenClassPath } from "./maven.ts";
import { runStep } from "./programs.ts";
import { freePort, LOOPBACK, LocalServer } from "./server.ts";

export const KAFKA_VERSION = "4.4.0";

/** A small heap and only the quick compiler: this broker should start fast and share a laptop. */
export const JVM_FLAGS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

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

/** One Apache Kafka broker on loopback, with its data in a new temporary folder. */
export async function startLocalKafka(options: KafkaOptions = {}): Promise<LocalKafka> {
  const java = [...JVM_FLAGS, "-cp", kafkaClassPath()];
  const port = options.port ?? (await freePort());
  const folder = mkdtempSync(join(tmpdir(), "runcast-kafka-"));
  const properties = brokerProperties(port, await freePort(), options);
  const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(folder, "server.properties"), lines.join(""));

  const clusterId = `--cluster-id=${randomBytes(16).toString("base64url")}`;
  const format = ["format", "--config=server.properties", clusterId, ...scramArguments(options.scramUsers)];
  runStep("java", [...java, "kafka.tools.StorageTool", ...format], folder);

  const args = [...java, "kafka.Kafka", "server.properties"];
  const server = new LocalServer({ program: "java", args, folder, ready: /Kafka Server started/ });
  await server.start().catch(async (error: unknown) => {
    await server.remove();
    throw error;
  });
  return Object.assign(server, { address: `${LOOPBACK}:${port}`, port });
}

function brokerProperties(port: number, controllerPort: number, options: KafkaOptions): Record<string, string> {
  const listeners = Object.entries({ PLAINTEXT: port, ...options.listeners })
    .map(([protocol, listenerPort]) => `${protocol}://${LOOPBACK}:${listenerPort}`)
    .join(",");
  return {
    ...SINGLE_BROKER_PROPERTIES,
    "controller.quorum.voters": `1@${LOOPBACK}:${controllerPort}`,
    listeners: `${listeners},CONTROLLER://${LOOPBACK}:${controllerPort}`,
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
