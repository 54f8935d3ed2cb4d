import type { Parsed, TaskEvent } from "@runcast/contract";
import { Unavailable } from "@runcast/service-kit";
import type { Advance, Candidate } from "@runcast/store";
import type { KafkaMessage } from "kafkajs";
import { toCandidate } from "../events.ts";
import type { Gate } from "../gate.ts";
import type { DeadLetter } from "./dead-letters.ts";
import type { Feed } from "./feed.ts";
import type { FetchedMessage } from "./record-batches.ts";

/** Marks an HTTP event, which was counted when it was received. */
export const COUNTED_HEADER = "runcast-counted";

export interface MessageChunk {
  feed: Feed;
  partition: number;
  messages: KafkaMessage[];
  advance: Advance;
}

/** Stores a chunk of messages together with their partition's position, and passes on those that it rejects. */
export function messageStore(gate: Gate, sendDeadLetters: (letters: DeadLetter[]) => Promise<void>) {
  return async ({ feed, partition, messages, advance }: MessageChunk): Promise<void> => {
    const letter = (message: KafkaMessage, reason: string): DeadLetter => ({
      source: `${feed.topic}/${partition}@${message.offset}`,
      reason,
      message: feed.copiesRejects ? message : undefined,
    });
    const nowMs = Date.now();
    const candidates: Candidate[] = [];
    const origins: KafkaMessage[] = [];
    const invalid: DeadLetter[] = [];
    for (const message of messages) {
      const counted = message.headers?.[COUNTED_HEADER] !== undefined;
      for (const event of await decode(feed, message, nowMs)) {
        const parsed = toCandidate(event, counted);
        if (parsed.ok) {
          candidates.push(parsed.value);
          origins.push(message);
        } else {
          invalid.push(letter(message, parsed.reason));
        }
      }
    }

    const { verdicts } = await gate.admit(candidates, advance);
    const refused = verdicts.flatMap((verdict, index) => {
      const reason = gate.refusalOf(verdict);
      return reason ? letter(origins[index]!, reason) : [];
    });
    const letters = [...invalid, ...refused];
    await Promise.all([
      gate.reject(letters.map(({ source, reason }) => ({ source, reason }))),
      sendDeadLetters(letters),
    ]);
  };
}

/** A message that breaks its decoder would break it on every retry, and so block its partition. */
async function decode(feed: Feed, { value, refusal }: FetchedMessage, nowMs: number): Promise<Parsed<TaskEvent>[]> {
  if (refusal) return [{ ok: false, field: "", reason: refusal }];
  try {
    return await feed.decode(value?.toString() ?? "", nowMs);
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    return [{ ok: false, field: "", reason: "the message could not be decoded" }];
  }
}
