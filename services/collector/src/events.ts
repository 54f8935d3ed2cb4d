import { LIMITS, namesOf, type Parsed, parseEvent, refusal, type TaskEvent } from "@runcast/contract";
import type { Candidate } from "@runcast/store";

/** Small enough that no script holds up the predictions that share Redis, and that a chunk fits a Kafka batch. */
const CHUNK_EVENTS = 250;
const CHUNK_CHARACTERS = 250_000;

const TOO_LARGE = `the event is larger than ${LIMITS.eventBytes} bytes`;

/** Reads a line of the event log or a message of the events topic: an event, or a note that may complete some. */
export type RecordReader = (text: string, nowMs: number) => Parsed<TaskEvent>[] | Promise<Parsed<TaskEvent>[]>;

export function parseEventText(text: string, nowMs: number): Parsed<TaskEvent> {
  if (isTooLarge(text)) return refusal(TOO_LARGE);
  let value: unknown;
  try {
    value = JSON.parse(text.trimStart());
  } catch {
    return refusal("the event is not valid JSON");
  }
  return parseEvent(value, nowMs);
}

export function toCandidate(parsed: Parsed<TaskEvent>, counted = false): Parsed<Candidate> {
  if (!parsed.ok) return parsed;
  const text = JSON.stringify(parsed.value);
  return isTooLarge(text)
    ? refusal(TOO_LARGE, "", namesOf(parsed.value))
    : { ok: true, value: { event: parsed.value, text, counted } };
}

export function fitsChunk(events: number, characters: number): boolean {
  return events <= CHUNK_EVENTS && characters <= CHUNK_CHARACTERS;
}

/** Splits items into runs that are each stored in one step, or that are `scale` times as large. */
export function* chunksOf<T>(items: T[], charactersOf: (item: T) => number, scale = 1): Generator<T[]> {
  let chunk: T[] = [];
  let characters = 0;
  for (const item of items) {
    const size = charactersOf(item);
    if (chunk.length > 0 && !fitsChunk((chunk.length + 1) / scale, (characters + size) / scale)) {
      yield chunk;
      chunk = [];
      characters = 0;
    }
    chunk.push(item);
    characters += size;
  }
  if (chunk.length > 0) yield chunk;
}

/** A UTF-16 unit takes at most three bytes, so most texts need no counting. */
function isTooLarge(text: string): boolean {
  return text.length * 3 > LIMITS.eventBytes && Buffer.byteLength(text) > LIMITS.eventBytes;
}
