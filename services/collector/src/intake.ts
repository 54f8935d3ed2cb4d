import { LIMITS, namesOf, type Parsed, parseEvent, type Receipt, type TaskEvent } from "@runcast/contract";
import { InvalidInput, JsonLines, waitUntil } from "@runcast/service-kit";
import { type Candidate, isFolded, type Store, type Ticket } from "@runcast/store";
import { chunksOf, parseEventText, toCandidate } from "./events.ts";
import type { Gate, Stored } from "./gate.ts";

/**
 * One line of JSON that is no event but must be as durable as one, such as half of an OpenLineage run. Notes are stored
 * among the events, in order, and are handed back to their owner whenever those are read again.
 */
export type Note = string;

/** Stores a chunk both in Redis and somewhere that Redis can be refilled from. */
export type DurableStore = (candidates: Candidate[], notes: Note[]) => Promise<Stored>;

/** What stands behind Redis: Kafka, or the event log on disk. */
export interface Backing {
  store: DurableStore;
  /** Only Kafka has a place for them. */
  copyRejects?: (rejects: { source: string; reason: string; text?: string }[]) => Promise<void>;
}

/** What one HTTP request brought. */
export interface Delivery {
  source: string;
  events: Parsed<TaskEvent>[];
  notes?: Note[];
  /** An event as it was sent. Absent for an engine's own format, which can hold secrets. */
  textOf?: (index: number) => string;
}

/** Rejects with `Unavailable` if the delivery may not all be durable. */
export type Intake = (delivery: Delivery) => Promise<Receipt>;

const MAX_FOLD_WAIT_MS = 5_000;

export function createIntake(store: Store, gate: Gate, backing: Backing): Intake {
  return async ({ source, events, notes = [], textOf }) => {
    const receipt: Receipt = { accepted: 0, duplicates: 0, rejected: [] };
    const valid: { index: number; candidate: Candidate }[] = [];
    events.forEach((event, index) => {
      const parsed = toCandidate(event);
      if (parsed.ok) valid.push({ index, candidate: parsed.value });
      else receipt.rejected.push({ index, reason: parsed.reason });
    });

    const ticket: Ticket = [];
    const noteChunks = [...chunksOf(notes, (note) => note.length)];
    // The last notes share a write with the first events, which is the only write for most messages of an engine.
    for (const chunk of noteChunks.splice(0, noteChunks.length - Math.min(valid.length, 1)))
      await backing.store([], chunk);
    for (const chunk of chunksOf(valid, ({ candidate }) => candidate.text.length)) {
      const stored = await backing.store(
        chunk.map(({ candidate }) => candidate),
        noteChunks.pop() ?? [],
      );
      ticket.push(...stored.ticket);
      stored.verdicts.forEach((verdict, position) => {
        const reason = gate.refusalOf(verdict);
        if (reason) receipt.rejected.push({ index: chunk[position]!.index, reason });
        else receipt[verdict === "accepted" ? "accepted" : "duplicates"] += 1;
      });
    }
    receipt.rejected.sort((a, b) => a.index - b.index);
    await backing.copyRejects?.(
      receipt.rejected.map(({ index, reason }) => ({ source, reason, text: textOf?.(index) })),
    );
    const namesIn = (event: Parsed<TaskEvent>) => (event.ok ? namesOf(event.value) : event.names);
    await gate.reject(
      receipt.rejected.map(({ index, reason }) => ({ source, index, reason, ...namesIn(events[index]!) })),
    );

    // The events are safe by now. Waiting for the fold only lets the caller's next request see them.
    await waitUntil(MAX_FOLD_WAIT_MS, () => isFolded(store, ticket)).catch(() => {});
    return receipt;
  };
}

/** The events in the body of `POST /v1/events`. */
export function eventsInBody(body: unknown, nowMs: number): Omit<Delivery, "source"> {
  if (body === undefined) throw new InvalidInput("body: expected an event, an array of events or event lines", "body");
  if (!(body instanceof JsonLines)) {
    const values: unknown[] = withinBatchLimit(Array.isArray(body) ? body : [body]);
    return {
      events: values.map((value) => parseEvent(value, nowMs)),
      textOf: (index) => JSON.stringify(values[index]),
    };
  }
  const lines: string[] = [];
  for (const [line] of body.text.matchAll(/\S[^\n]*/g)) if (lines.push(line) > LIMITS.batchItems) break;
  return {
    events: withinBatchLimit(lines).map((line) => parseEventText(line, nowMs)),
    textOf: (index) => lines[index]!,
  };
}

function withinBatchLimit<T>(items: T[]): T[] {
  if (items.length <= LIMITS.batchItems) return items;
  throw new InvalidInput(`body: has more than ${LIMITS.batchItems} events; send them in several requests`, "body");
}
