import type { TaskEvent } from "@runcast/contract";
import { rememberLast } from "../numbers/collections.ts";

/** The event time of a run from a file without timestamps. Such runs are never discounted by position. */
export const AGELESS_MS = 0;

export interface EventSpan {
  startedAtMs: number;
  finishedAtMs: number;
}

/** When the event says that it ran, or undefined if it has no timestamps. */
export const statedSpan = rememberLast(
  ({ startedAt, finishedAt, durationSeconds = 0 }: TaskEvent): EventSpan | undefined => {
    const durationMs = Math.round(durationSeconds * 1000);
    if (startedAt) {
      const startedAtMs = Date.parse(startedAt);
      return { startedAtMs, finishedAtMs: finishedAt ? Date.parse(finishedAt) : startedAtMs + durationMs };
    }
    if (!finishedAt) return undefined;
    const finishedAtMs = Date.parse(finishedAt);
    return { startedAtMs: finishedAtMs - durationMs, finishedAtMs };
  },
);

/** When a stored run started, by the clock that its end was put on. */
export function startOf({ event, finishedAtMs }: { event: TaskEvent; finishedAtMs: number }): number | undefined {
  const span = statedSpan(event);
  return span && finishedAtMs - (span.finishedAtMs - span.startedAtMs);
}
