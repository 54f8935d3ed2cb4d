import type { Outcome, Sums, TaskEvent } from "@runcast/contract";
import { perResource, RESOURCES } from "@runcast/model";
import { adviceOf, advisedLimitOf, fatalLimits, ownLimitOf } from "./decision.ts";

/** An event does not say when its memory peaked, so a kill that would have happened is taken to come halfway. */
const MEMORY_KILL_SHARE = 0.5;

// The order of these fields is part of the stored format.
const OWN_FIELDS = ["attempts", "coreSeconds", "idleCoreSeconds"] as const;
const OUTCOME_FIELDS = [
  "attempts",
  "changed",
  "ownByteSeconds",
  "advisedByteSeconds",
  "ownSeconds",
  "advisedSeconds",
  "kills",
  "lostSeconds",
  "lostCoreSeconds",
] as const;

export function sumsAsNumbers(sums: Sums): number[] {
  const ofOutcome = (outcome: Outcome) => OUTCOME_FIELDS.map((field) => outcome[field]);
  return [...OWN_FIELDS.map((field) => sums[field]), ...ofOutcome(sums.made), ...ofOutcome(sums.wouldHave)];
}

export function sumsFromNumbers(numbers: readonly number[]): Sums {
  let at = 0;
  const take = <Field extends string>(fields: readonly Field[]) =>
    Object.fromEntries(fields.map((field) => [field, numbers[at++] ?? 0])) as Record<Field, number>;
  return { ...take(OWN_FIELDS), made: take(OUTCOME_FIELDS), wouldHave: take(OUTCOME_FIELDS) };
}

export const noSums = (): Sums => sumsFromNumbers([]);

/** Adds to `total` in place, and gives it back. */
export function addSums(total: Sums, more: Sums): Sums {
  for (const field of OWN_FIELDS) total[field] += more[field];
  for (const field of OUTCOME_FIELDS) {
    total.made[field] += more.made[field];
    total.wouldHave[field] += more.wouldHave[field];
  }
  return total;
}

/** What one ended attempt adds to the sums. */
export function sumsOf(event: TaskEvent): Sums {
  const sums = { ...noSums(), attempts: 1, ...coreUseOf(event) };
  const { mode } = adviceOf(event);
  if (mode === "on") sums.made = outcomeOf(event, true);
  if (mode === "log-only") sums.wouldHave = outcomeOf(event, false);
  return sums;
}

function outcomeOf(event: TaskEvent, isApplied: boolean): Outcome {
  const { durationSeconds: seconds = 0 } = event;
  const fatal = fatalLimits(event);
  const isKilled = fatal.length > 0;
  const untilKill = { seconds: advisedLimitOf(event, "seconds") ?? 0, memoryBytes: MEMORY_KILL_SHARE * seconds };
  const advisedRunSeconds = isApplied ? seconds : Math.min(seconds, ...fatal.map((resource) => untilKill[resource]));

  const { seconds: time, memoryBytes: memory } = perResource((resource) => {
    const ownLimit = ownLimitOf(event, resource);
    // Without a limit of its own there is nothing to compare with, and a job that never ran has reserved nothing.
    if (ownLimit === undefined || event.durationSeconds === undefined) return { own: 0, advised: 0 };
    const heldFor = (runSeconds: number) => (resource === "seconds" ? 1 : runSeconds * nodesOf(event));
    const own = ownLimit * heldFor(seconds);
    const advised = advisedLimitOf(event, resource)! * heldFor(advisedRunSeconds);
    if (!isKilled) return { own, advised };
    // A real kill's retry has an event of its own. One that would have happened is retried under the task's own limits.
    return isApplied ? { own: 0, advised } : { own, advised: advised + own };
  });
  const lostSeconds = isKilled ? advisedRunSeconds : 0;
  return {
    attempts: 1,
    changed: Number(RESOURCES.some((resource) => advisedLimitOf(event, resource) !== ownLimitOf(event, resource))),
    ownByteSeconds: memory.own,
    advisedByteSeconds: memory.advised,
    ownSeconds: time.own,
    advisedSeconds: time.advised,
    kills: Number(isKilled),
    lostSeconds,
    lostCoreSeconds: lostSeconds * (coresOf(event) ?? 1),
  };
}

function coreUseOf(event: TaskEvent): Partial<Sums> {
  const { usage = {}, durationSeconds = 0 } = event;
  const cpuSeconds = usage.cpuSeconds ?? (usage.userCpuSeconds ?? 0) + (usage.systemCpuSeconds ?? 0);
  // A scheduler that does not measure CPU time reports zero.
  if (cpuSeconds === 0) return {};
  const coreSeconds = (coresOf(event) ?? 0) * durationSeconds;
  return { coreSeconds, idleCoreSeconds: Math.max(0, coreSeconds - cpuSeconds) };
}

/** From the inputs, since `machine.vcpus` may be those of a shared node. */
function coresOf({ inputs }: TaskEvent): number | undefined {
  return countIn(inputs?.cpus ?? inputs?.threads);
}

function nodesOf({ memoryScope, inputs }: TaskEvent): number {
  return (memoryScope === "node" && countIn(inputs?.nodes)) || 1;
}

/** An input can be anything. One absurd number would spoil a stored sum for good. */
function countIn(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 && value < 2 ** 32 ? value : undefined;
}
