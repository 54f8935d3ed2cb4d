import { LIMITS, namesOf, type Parsed, parseEvent, type Receipt, type TaskEvent } from "@runcast/contract";
import { InvalidInput, JsonLines, waitUntil } from "@runcast/service-kit";
import { type Candidate, isFolded, type Store, type Ticket } from "@runcast/store";
import { chunksOf, parseEventText, toCandidate } from "./events.ts";
import type { Gate, Stored } from "./gate.ts";

/** Stores a chunk both in Redis and somewhere that Redis can be refilled from: Kafka, or the event log on disk. */
export type DurableStore = (candidates: Candidate[]) => Promise<Stored>;

/** Takes the events of one HTTP request. Rejects with `Unavailable` if they may not all be durable. */
export type Intake = (events: Parsed<TaskEvent>[], source: string) => Promise<Receipt>;

const MAX_FOLD_WAIT_MS = 5_000;

export function createIntake(store: Store, gate: Gate, storeDurably: DurableStore): Intake {
  return async (events, source) => {
    const receipt: Receipt = { accepted: 0, duplicates: 0, rejected: [] };
    const valid: { index: number; candidate: Candidate }[] = [];
    events.forEach((event, index) => {
      const parsed = toCandidate(event);
      if (parsed.ok) valid.push({ index, candidate: parsed.value });
      else receipt.rejected.push({ index, reason: parsed.reason });
    });

    const ticket: Ticket = [];
    for (const chunk of chunksOf(valid, ({ candidate }) => candidate.text.length)) {
      const stored = await storeDurably(chunk.map(({ candidate }) => candidate));
      ticket.push(...stored.ticket);
      stored.verdicts.forEach((verdict, position) => {
        const reason = gate.refusalOf(verdict);
        if (reason) receipt.rejected.push({ index: chunk[position]!.index, reason });
        else receipt[verdict === "accepted" ? "accepted" : "duplicates"] += 1;
      });
    }
    receipt.rejected.sort((a, b) => a.index - b.index);
    const namesIn = (event: Parsed<TaskEvent>) => (event.ok ? namesOf(event.value) : event.names);
    await gate.reject(receipt.rejected.map(({ index, reason }) => ({ source, reason, ...namesIn(events[index]!) })));

    // The events are safe by now. Waiting for the fold only lets the caller's next request see them.
    await waitUntil(MAX_FOLD_WAIT_MS, () => isFolded(store, ticket)).catch(() => {});
    return receipt;
  };
}

/** The events in the body of `POST /v1/events`. */
export function eventsInBody(body: unknown, nowMs: number): Parsed<TaskEvent>[] {
  if (body === undefined) throw new InvalidInput("body: expected an event, an array of events or event lines", "body");
  if (!(body instanceof JsonLines)) {
    return withinBatchLimit(Array.isArray(body) ? body : [body]).map((value) => parseEvent(value, nowMs));
  }
  const lines: string[] = [];
  for (const [line] of body.text.matchAll(/\S[^\n]*/g)) if (lines.push(line) > LIMITS.batchItems) break;
  return withinBatchLimit(lines).map((line) => parseEventText(line, nowMs));
}

function withinBatchLimit<T>(items: T[]): T[] {
  if (items.length <= LIMITS.batchItems) return items;
  throw new InvalidInput(`body: has more than ${LIMITS.batchItems} events; send them in several requests`, "body");
}
