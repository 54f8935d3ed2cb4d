import { randomUUID } from "node:crypto";
import { KAFKA_VERSION, SINGLE_BROKER_PROPERTIES, startLocalKafka } from "../../infra/local/kafka.ts";
import { freePort } from "../../infra/local/server.ts";
import { dockerAnswers } from "./docker.ts";

/** For tests that kill, restart or configure the broker. */
export { type LocalKafka, startLocalKafka, startLocalKafkaCluster } from "../../infra/local/kafka.ts";

export interface TestKafka {
  /** HOST:PORT */
  address: string;
  remove(): Promise<unknown>;
}

/** HOST:PORT of the broker that a whole test run shares. Keep to topics and groups named by `uniqueName`. */
export async function sharedKafka(): Promise<string> {
  const response = await fetch(process.env.RUNCAST_TEST_KAFKA_LAUNCHER!);
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

export function uniqueName(prefix: string): string {
  return `${prefix}-${randomUUID()}`;
}

/** A broker of the caller's own: a container where Docker answers, else a local process. */
export async function startKafka(): Promise<TestKafka> {
  if (!dockerAnswers()) return startLocalKafka();

  const { GenericContainer, getContainerRuntimeClient, Wait } = await import("testcontainers");
  // A broker tells clients its own address, so the outside port must be known before it starts.
  const port = await freePort();
  const address = `${(await getContainerRuntimeClient()).info.containerRuntime.host}:${port}`;
  const properties = Object.entries({
    ...SINGLE_BROKER_PROPERTIES,
    listeners: "OUTSIDE://:9092,PLAINTEXT://localhost:9094,CONTROLLER://localhost:9093",
    "advertised.listeners": `OUTSIDE://${address},PLAINTEXT://localhost:9094`,
    "listener.security.protocol.map": "OUTSIDE:PLAINTEXT,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "controller.quorum.voters": "1@localhost:9093",
  });
  const variables = properties.map(([name, value]) => [`KAFKA_${name.replaceAll(".", "_").toUpperCase()}`, value]);
  const container = await new GenericContainer(`apache/kafka:${KAFKA_VERSION}`)
    .withEnvironment(Object.fromEntries(variables))
    .withExposedPorts({ container: 9092, host: port })
    .withWaitStrategy(Wait.forLogMessage("Kafka Server started"))
    .start();
  return { address, remove: () => container.stop() };
}
