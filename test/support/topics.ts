import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Admin } from "kafkajs";
import { ensurePrograms } from "../../infra/local/programs.ts";
import { kafkajs } from "../../services/collector/src/kafka/library.ts";
import { uniqueName } from "./kafka.ts";

/** Runs kcat, a client that shares no code with ours. */
export async function kcat(broker: string, args: string[], input = ""): Promise<string> {
  ensurePrograms("kcat");
  const running = promisify(execFile)("kcat", ["-b", broker, ...args], { maxBuffer: 2 ** 28 });
  running.child.stdin!.end(input);
  return (await running).stdout;
}

/** One message per item: a string as it is, anything else as JSON. */
export async function produce(broker: string, topic: string, items: unknown[], ...args: string[]): Promise<void> {
  const lines = items.map((item) => `${typeof item === "string" ? item : JSON.stringify(item)}\n`);
  await kcat(broker, ["-P", "-t", topic, ...args], lines.join(""));
}

export function kafkaClient(broker: string) {
  return new kafkajs.Kafka({
    brokers: broker.split(","),
    connectionTimeout: 10_000,
    logLevel: kafkajs.logLevel.NOTHING,
  });
}

export async function withAdmin<T>(broker: string, work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = kafkaClient(broker).admin();
  await admin.connect();
  try {
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Settings that give a system a topic and a group of its own. */
export function ownTopic(broker: string) {
  const topic = uniqueName("events");
  return { topic, env: { RUNCAST_KAFKA_BROKERS: broker, RUNCAST_KAFKA_TOPIC: topic, RUNCAST_KAFKA_GROUP: topic } };
}
