import { setTimeout as sleep } from "node:timers/promises";
import { type RuncastClient, RuncastError } from "@runcast/client";
import type { TaskType } from "@runcast/contract";
import type { ImportedEvent } from "@runcast/importers";
import { connect } from "./connection.ts";
import type { ConnectionOptions } from "./connection-option.ts";
import { type HistoryOptions, startImport } from "./history-options.ts";

const BATCH_EVENTS = 1_000;
const BATCH_CHARACTERS = 4_000_000;
/** Long enough to outlast a restart of the system. */
const RETRY_DELAYS_MS = [250, 500, 1_000, 2_000, 4_000, 8_000];

/** Every event was sent, and sending them again would change nothing. */
export class SomeRejected extends Error {}

/** Prints what the system made of the events, and fails if it rejected any. */
export async function importHistory(files: string[], options: HistoryOptions & ConnectionOptions): Promise<void> {
  const client = connect(options);
  const history = await startImport({ ...options, knownTasks: () => knownTasks(client) });
  const totals = { accepted: 0, duplicates: 0, rejected: 0, queueOnly: 0 };
  try {
    for await (const batch of batches(history.readByFinishTime(files))) {
      // Sending again is safe, since a repeated id changes nothing.
      const receipt = await retried(() => client.publish(batch.map(({ event }) => ({ ...event, imported: true }))));
      const refused = new Set(receipt.rejected.map(({ index }) => index));
      const queueOnly = batch.filter(({ event }, index) => event.queueOnly && !refused.has(index)).length;
      totals.queueOnly += queueOnly;
      totals.accepted += receipt.accepted - queueOnly;
      totals.duplicates += receipt.duplicates;
      totals.rejected += receipt.rejected.length;
      for (const { index, reason } of receipt.rejected) {
        history.summary.skip(`rejected by the collector: ${reason}`, batch[index] as ImportedEvent);
      }
    }
  } finally {
    if (history.summary.rows > 0) {
      console.error(history.summary.toString());
      console.log(`${totals.accepted} accepted, ${totals.duplicates} already known, ${totals.rejected} rejected`);
      if (totals.queueOnly > 0) console.log(`${totals.queueOnly} jobs of workflow engines counted only for the queue`);
    }
  }
  if (totals.rejected > 0) throw new SomeRejected("the collector rejected some events; the others are stored");
}

async function* batches(events: AsyncIterable<ImportedEvent>): AsyncGenerator<ImportedEvent[]> {
  let batch: ImportedEvent[] = [];
  let characters = 0;
  try {
    for await (const imported of events) {
      batch.push(imported);
      characters += JSON.stringify(imported.event).length;
      if (batch.length < BATCH_EVENTS && characters < BATCH_CHARACTERS) continue;
      const full = batch;
      [batch, characters] = [[], 0];
      yield full;
    }
  } finally {
    // What was read before an error is still sent.
    if (batch.length > 0) yield batch;
  }
}

/** A token that may only report learns no names. */
async function knownTasks(client: RuncastClient): Promise<string[]> {
  try {
    const { tasks } = await retried(() => client.get<{ tasks: TaskType[] }>("/v1/tasks"));
    return tasks.map(({ task }) => task);
  } catch (error) {
    if (error instanceof RuncastError && error.kind === "refused") return [];
    throw error;
  }
}

async function retried<T>(call: () => Promise<T>): Promise<T> {
  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof RuncastError) || error.kind === "refused") throw error;
      console.error(`${error.message}; trying again`);
      await sleep(delayMs);
    }
  }
  return call();
}
