import type { TaskEvent } from "@runcast/contract";

export const RESOURCES = ["seconds", "memoryBytes"] as const;
export type Resource = (typeof RESOURCES)[number];
export type PerResource<T> = Record<Resource, T>;
/** A limit of zero is how engines write "none". */
export type Limits = Partial<PerResource<number>>;

export function perResource<T>(valueFor: (resource: Resource) => T): PerResource<T> {
  return { seconds: valueFor("seconds"), memoryBytes: valueFor("memoryBytes") };
}

export function usedBy({ durationSeconds, usage }: TaskEvent): Limits {
  return { seconds: durationSeconds, memoryBytes: usage?.peakMemoryBytes };
}

/** The limit that killed a run, if one did. It is zero where the event does not say how much that was. */
export function killOf(event: TaskEvent): { resource: Resource; limit: number } | undefined {
  const { status, endReason, limits, durationSeconds, usage } = event;
  if (status === "succeeded") return undefined;
  if (endReason === "timeout") return { resource: "seconds", limit: limits?.seconds || durationSeconds || 0 };
  if (endReason !== "memory") return undefined;
  // The machine's size is no stand-in for the limit: other tasks may have filled it.
  return { resource: "memoryBytes", limit: Math.max(limits?.memoryBytes ?? 0, usage?.peakMemoryBytes ?? 0) };
}

/**
 * A run hangs if it goes on far past the longest while later ones run as usual. After a real slowdown they would not.
 * One that was killed never showed that it would end, so it takes less to call it a hang.
 */
export function isHang(seconds: number, longestSeconds: number, { isOvertaken = false, wasKilled = false }): boolean {
  return isOvertaken && seconds > (wasKilled ? 2 : 20) * longestSeconds;
}
