import type { TaskEventInput } from "@runcast/contract";
import { ValueError } from "./errors.ts";

export interface Moments {
  submittedMs?: number;
  startedMs?: number;
  finishedMs?: number;
  durationSeconds?: number;
}

type Timeline = Pick<TaskEventInput, "submittedAt" | "startedAt" | "finishedAt" | "durationSeconds">;

/** An event's times. Where the duration and one end are known, the other end follows. */
export function timeline({ submittedMs, startedMs, finishedMs, durationSeconds }: Moments): Timeline {
  if (durationSeconds !== undefined && durationSeconds >= 0) {
    const durationMs = Math.round(durationSeconds * 1000);
    if (startedMs === undefined && finishedMs !== undefined) {
      startedMs = Math.max(finishedMs - durationMs, Math.min(submittedMs ?? Number.NEGATIVE_INFINITY, finishedMs));
    }
    // A local end can precede its start when the clocks go back.
    if (startedMs !== undefined && (finishedMs ?? Number.NEGATIVE_INFINITY) < startedMs) {
      finishedMs = startedMs + durationMs;
    }
  }
  // A task that was deferred or requeued can show its latest submission beside its first start. That is no wait.
  if (submittedMs !== undefined && startedMs !== undefined && submittedMs > startedMs) submittedMs = undefined;
  return { submittedAt: iso(submittedMs), startedAt: iso(startedMs), finishedAt: iso(finishedMs), durationSeconds };
}

function iso(epochMs?: number): string | undefined {
  if (epochMs === undefined) return undefined;
  const date = new Date(epochMs);
  if (Number.isNaN(date.getTime())) throw new ValueError("a time is out of range");
  return date.toISOString();
}
