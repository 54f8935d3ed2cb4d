import { type EventNames, namesOf, type Parsed, refusal, type TaskEvent } from "@runcast/contract";
import { Unavailable } from "@runcast/service-kit";
import type { Advance, Candidate } from "@runcast/store";
import type { KafkaMessage } from "kafkajs";
import { toCandidate } from "../events.ts";
import type { Gate } from "../gate.ts";
import type { DeadLetter, DeadLetters } from "./dead-letters.ts";
import type { Feed } from "./feed.ts";
import type { FetchedMessage } from "./record-batches.ts";
import { textOf } from "./schema-registry.ts";

/** Marks an HTTP event, which was counted when it was received. */
export const COUNTED_HEADER = "runcast-counted";

type Rejected = DeadLetter & { names?: EventNames };

export interface MessageChunk {
  feed: Feed;
  partition: number;
  messages: KafkaMessage[];
  advance: Advance;
}

/** Stores a chunk of messages together with their partition's position, and passes on those that it rejects. */
export function messageStore(gate: Gate, deadLetters: DeadLetters) {
  /** By partition, the messages of a chunk that were copied although the chunk has yet to be stored. */
  const copied = new Map<string, Set<string>>();
  return async ({ feed, partition, messages, advance }: MessageChunk): Promise<void> => {
    const letter = (message: KafkaMessage, reason: string, names?: EventNames): Rejected => ({
      source: `${feed.topic}/${partition}@${message.offset}`,
      reason,
      names,
      message: feed.copiesRejects ? message : undefined,
    });
    const nowMs = Date.now();
    const candidates: Candidate[] = [];
    const origins: KafkaMessage[] = [];
    const invalid: Rejected[] = [];
    for (const message of messages) {
      const counted = message.headers?.[COUNTED_HEADER] !== undefined;
      for (const event of await decode(feed, message, nowMs)) {
        const parsed = toCandidate(event, counted);
        if (parsed.ok) {
          candidates.push(parsed.value);
          origins.push(message);
        } else {
          invalid.push(letter(message, parsed.reason, parsed.names));
        }
      }
    }

    // Each copy is made before the position moves past its message, so that a crash can repeat it but not lose it.
    const alreadyCopied = copied.get(advance.source) ?? new Set();
    copied.set(advance.source, alreadyCopied);
    const copy = async (letters: DeadLetter[]) => {
      await deadLetters.send(letters.filter(({ source }) => !alreadyCopied.has(source)));
      for (const { source } of letters) alreadyCopied.add(source);
    };
    await copy(invalid);
    const { verdicts } = await gate.admit(candidates, { ...advance, stopAtRefusal: true });
    const refused = verdicts.flatMap((verdict, index) => {
      const reason = gate.refusalOf(verdict);
      return reason ? letter(origins[index]!, reason, namesOf(candidates[index]!.event)) : [];
    });
    if (refused.length > 0) {
      await copy(refused);
      await gate.admit([], advance);
    }
    copied.delete(advance.source);
    await gate.reject([...invalid, ...refused].map(({ source, reason, names }) => ({ source, reason, ...names })));
  };
}

/** A message that breaks its decoder would break it on every retry, and so block its partition. */
async function decode(feed: Feed, { value, unreadable }: FetchedMessage, nowMs: number): Promise<Parsed<TaskEvent>[]> {
  if (unreadable) return [refusal(unreadable)];
  const text = textOf(value);
  if (!text.ok) return [text];
  try {
    return await feed.decode(text.value, nowMs);
  } catch (error) {
    if (error instanceof Unavailable) throw error;
    return [refusal("the message could not be decoded")];
  }
}
