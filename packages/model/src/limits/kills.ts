import type { TaskEvent } from "@runcast/contract";

/** The limit that killed a run, if one did. It is zero where the event does not say how much that was. */
export function killOf(event: TaskEvent): { resource: "seconds" | "memoryBytes"; limit: number } | undefined {
  const { status, endReason, limits, durationSeconds, usage } = event;
  if (status === "succeeded") return undefined;
  // A limit of zero is how engines write "none". The machine's size is no stand-in: others may have filled it.
  if (endReason === "timeout") return { resource: "seconds", limit: limits?.seconds || durationSeconds || 0 };
  if (endReason !== "memory") return undefined;
  return { resource: "memoryBytes", limit: Math.max(limits?.memoryBytes ?? 0, usage?.peakMemoryBytes ?? 0) };
}
