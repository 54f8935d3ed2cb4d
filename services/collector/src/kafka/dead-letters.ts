import { needing, type Service } from "@runcast/service-kit";
import { holdLetters, MAX_HELD_LETTER_BYTES, oldestHeldLetters, releaseLetters, type Store } from "@runcast/store";
import type { Message } from "kafkajs";
import { chunksOf } from "../events.ts";
import type { Gate } from "../gate.ts";
import type { Cluster } from "./cluster.ts";
import { kafkajs } from "./library.ts";

export interface DeadLetter {
  /** TOPIC/PARTITION@OFFSET, or the HTTP route. */
  source: string;
  reason: string;
  /** Absent where the message may hold secrets. */
  message?: Message;
}

const ACTIVITY = "writing to the rejected topic";
const SEND_TIMEOUT_MS = 3_000;
const RETRY_MS = 1_000;

/** Copies rejected messages to the rejected topic. While it refuses them they wait in Redis, and so block nothing. */
export class DeadLetters {
  readonly #service: Service;
  readonly #cluster: Cluster;
  readonly #store: Store;
  readonly #gate: Gate;
  readonly #topic: string;

  constructor(parts: { service: Service; cluster: Cluster; store: Store; gate: Gate }, topic: string) {
    this.#service = parts.service;
    this.#cluster = parts.cluster;
    this.#store = parts.store;
    this.#gate = parts.gate;
    this.#topic = topic;
    parts.service.repeat(ACTIVITY, () => this.#sendHeld(), RETRY_MS);
  }

  /** Resolves once the copies are safe. Throws `Unavailable` if neither the topic nor Redis can be written. */
  async send(letters: DeadLetter[]): Promise<void> {
    const copies = letters.map(({ source, reason, message }) => ({
      key: message?.key,
      value: message?.value ?? null,
      headers: { ...message?.headers, reason, source },
    }));
    for (const chunk of chunksOf<Message>(copies, ({ value }) => value?.length ?? 0)) {
      if (this.#service.isFailing(ACTIVITY)) {
        await this.#hold(chunk);
        continue;
      }
      await this.#write(chunk).catch((error: unknown) => {
        this.#service.failed(ACTIVITY, error);
        return this.#hold(chunk);
      });
    }
  }

  /** A copy is larger than its original by two headers. Compression nearly always makes up for that. */
  async #write(messages: Message[]): Promise<void> {
    const options = { timeoutMs: SEND_TIMEOUT_MS, compression: kafkajs.CompressionTypes.GZIP };
    try {
      await this.#cluster.send(this.#topic, messages, options);
    } catch (error) {
      if ((error as { type?: string }).type !== "MESSAGE_TOO_LARGE") throw error;
      if (messages.length > 1) {
        for (const message of messages) await this.#write([message]);
      } else {
        const { reason, source } = messages[0]!.headers!;
        const headers = { reason, source, omitted: "the message is too large for this topic" };
        await this.#cluster.send(this.#topic, [{ value: null, headers }], options);
      }
    }
  }

  async #hold(messages: Message[]): Promise<void> {
    if (await needing("Redis", holdLetters(this.#store, encoded(messages)))) return;
    const detail = `${MAX_HELD_LETTER_BYTES} bytes of rejected messages wait for this topic; later ones are not copied`;
    await this.#gate.reportGap(this.#topic, detail);
  }

  async #sendHeld(): Promise<void> {
    while (!this.#service.stopping.aborted) {
      const held = await oldestHeldLetters(this.#store);
      if (held === null) return;
      await this.#cluster.ensureTopic(this.#topic);
      await this.#write(decoded(held));
      await releaseLetters(this.#store, held);
    }
  }
}

/** JSON, with each buffer as `{"base64": TEXT}`. */
function encoded(messages: Message[]): string {
  return JSON.stringify(messages, function (this: Record<string, unknown>, name, value: unknown) {
    const original = this[name];
    return Buffer.isBuffer(original) ? { base64: original.toString("base64") } : value;
  });
}

function decoded(text: string): Message[] {
  const revive = (_name: string, value: { base64?: unknown } | null) =>
    typeof value?.base64 === "string" ? Buffer.from(value.base64, "base64") : value;
  return JSON.parse(text, revive) as Message[];
}
