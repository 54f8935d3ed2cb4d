import type { LimitsRequest } from "@runcast/contract";
import { type Limits, perResource } from "@runcast/model";

export type LastAttempt = NonNullable<LimitsRequest["lastAttempt"]>;

const RAN_OUT = { timeout: "seconds", memory: "memoryBytes" } as const;
const LADDER_RUNGS = 3;

/**
 * What ran out goes back to the task's own limit, or doubles if it had that already. Where the cause is unknown, either
 * may have run out. After any other failure a cut is undone, since a program can report too little memory as an error.
 */
export function limitsForRetry({ limits, endReason }: LastAttempt, own: Limits, advised: Limits = {}): Limits {
  const ranOut = endReason === "timeout" || endReason === "memory" ? RAN_OUT[endReason] : undefined;
  return perResource((resource) => {
    const last = limits[resource];
    if (!last) return own[resource];
    if (ranOut && ranOut !== resource) return last;
    if (last < (own[resource] ?? 0)) return own[resource];
    return ranOut || !endReason ? Math.max(2 * last, advised[resource] ?? 0) : last;
  });
}

/** For an engine that cannot ask again, and so cannot say what ran out. */
export function retryLadder(first: Limits, own: Limits): Limits[] {
  let limits = first;
  return Array.from({ length: LADDER_RUNGS }, () => (limits = limitsForRetry({ limits }, own)));
}
