import type { TaskEventInput } from "@runcast/contract";

export type EndReason = TaskEventInput["endReason"];

/** 128 plus SIGKILL is how a memory limit ends a task. The others are Google Batch's own codes. */
const REASONS_BY_EXIT = new Map<number | undefined, EndReason>([
  [137, "memory"],
  [50_001, "preempted"],
  [50_005, "timeout"],
  [50_006, "preempted"],
]);

/** What runtimes, clouds and Kubernetes write when they end a task. */
const REASONS_BY_MESSAGE: [RegExp, EndReason][] = [
  [/OOM.?Kill|out ?of ?memory|memory-retry-error-keys|exceeding (physical )?memory limits/i, "memory"],
  [/\b5000[16]\b|preempt|\bevict|pod deleted|node (shutdown|was low on resource|had condition)/i, "preempted"],
  [/Host EC2 .{0,50}terminated|spot (instance )?(interrupt|terminat)/i, "preempted"],
  [/\b50005\b|(its|specified) deadline|(operation|statement) timeout|TaskTimeout|time limit/i, "timeout"],
];

export interface Failure {
  exit?: number;
  message?: string;
  seconds?: number;
  limitSeconds?: number;
}

/** Why a task failed. Time limits are enforced with SIGKILL too, so that signal means memory only before the limit. */
export function reasonOf({ exit, message = "", seconds = 0, limitSeconds }: Failure): EndReason {
  const stated = REASONS_BY_MESSAGE.find(([pattern]) => pattern.test(message))?.[1];
  const byExit = REASONS_BY_EXIT.get(exit);
  const ranOut = seconds >= (limitSeconds || Number.POSITIVE_INFINITY);
  return stated ?? (ranOut && byExit !== "preempted" ? "timeout" : (byExit ?? "error"));
}
