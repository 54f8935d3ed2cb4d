import type { Advice, Decision, TaskEvent } from "@runcast/contract";
import { RESOURCES, type Resource } from "@runcast/model";

const END_REASONS = { seconds: "timeout", memoryBytes: "memory" } as const;

/** Whether the attempt asked Runcast for its limits. Only those are in the record and in the sums. */
export const hasDecision = ({ advice, ownLimits }: TaskEvent) => advice !== undefined || ownLimits !== undefined;

/** A producer that states `ownLimits` and no advice has applied what it was advised. */
export function adviceOf({ advice, limits }: TaskEvent): Advice {
  return advice ?? { ...limits, mode: "on" };
}

/** Unless the advice was applied, the limits that a task ran under are its own. */
export function ownLimitOf(event: TaskEvent, resource: Resource): number | undefined {
  const { ownLimits, limits, advice } = event;
  const isApplied = adviceOf(event).mode === "on" && (advice === undefined || typeof advice[resource] === "number");
  // To Slurm, a limit of zero means none.
  return (ownLimits?.[resource] ?? (isApplied ? undefined : limits?.[resource])) || undefined;
}

/** The limit that the advice gave the attempt, or in log-only mode would have given it. */
export function advisedLimitOf(event: TaskEvent, resource: Resource): number | undefined {
  const { mode, [resource]: advised } = adviceOf(event);
  const applied = mode === "on" ? event.limits?.[resource] : undefined;
  return (mode === "off" ? undefined : applied || advised) || ownLimitOf(event, resource);
}

export function usedOf({ durationSeconds, usage }: TaskEvent): Decision["used"] {
  return { seconds: durationSeconds, memoryBytes: usage?.peakMemoryBytes };
}

/**
 * The limits at which the advice killed the attempt, or in log-only mode would have. Nobody knows whether the task's
 * own limit would have been enough, so every kill under a lowered limit counts against the advice.
 */
export function fatalLimits(event: TaskEvent): Resource[] {
  const isApplied = adviceOf(event).mode === "on";
  return RESOURCES.filter((resource) => {
    const limit = advisedLimitOf(event, resource) ?? Infinity;
    if (limit >= (ownLimitOf(event, resource) ?? Infinity)) return false;
    if (event.status !== "succeeded" && event.endReason === END_REASONS[resource]) return true;
    return !isApplied && (usedOf(event)[resource] ?? 0) > limit;
  });
}

export function ownersOf({ inputs }: Pick<TaskEvent, "inputs">): Pick<Decision, "user" | "account"> {
  return { user: inputs?.user?.toString(), account: inputs?.account?.toString() };
}

export function decisionOf(event: TaskEvent, atMs: number): Decision {
  const { id, workflow, task, run, subject, status, endReason, limits = {} } = event;
  return {
    id,
    workflow,
    task,
    run,
    subject,
    ...ownersOf(event),
    atMs,
    ownLimits: { seconds: ownLimitOf(event, "seconds"), memoryBytes: ownLimitOf(event, "memoryBytes") },
    advice: adviceOf(event),
    limits,
    used: usedOf(event),
    status,
    endReason,
    killedByAdvice: fatalLimits(event).length > 0,
  };
}
