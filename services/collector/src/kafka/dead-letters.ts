import type { EventNames } from "@runcast/contract";
import type { Log } from "@runcast/service-kit";
import type { KafkaMessage } from "kafkajs";
import { chunksOf } from "../events.ts";
import type { Cluster } from "./cluster.ts";

export interface DeadLetter {
  /** TOPIC/PARTITION@OFFSET */
  source: string;
  reason: string;
  names?: EventNames;
  /** Absent where the message may hold secrets. */
  message?: KafkaMessage;
}

const SEND_TIMEOUT_MS = 3_000;
const REST_AFTER_FAILURE_MS = 30_000;

/** Copies rejected messages to the rejected topic. It never fails, and a broken topic costs little waiting. */
export function deadLetterSender(cluster: Cluster, topic: string, log: Log): (letters: DeadLetter[]) => Promise<void> {
  let failedAtMs = 0;
  const send = async (letters: DeadLetter[]) => {
    const messages = letters.map(({ source, reason, message }) => ({
      key: message?.key,
      value: message?.value ?? null,
      headers: { ...message?.headers, reason, source },
    }));
    try {
      await cluster.send(topic, messages, SEND_TIMEOUT_MS);
      failedAtMs = 0;
    } catch (error) {
      failedAtMs = Date.now();
      log.warn({ err: error, topic, count: letters.length }, "could not write to the rejected topic");
    }
  };
  return async (letters) => {
    for (const chunk of chunksOf(letters, ({ message }) => message?.value?.length ?? 0)) {
      const sent = send(chunk);
      if (Date.now() - failedAtMs > REST_AFTER_FAILURE_MS) await sent;
    }
  };
}
