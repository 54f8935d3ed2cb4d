import type { Mode, TaskEventInput } from "@runcast/contract";

export const GIB = 2 ** 30;
export const OWN_LIMITS = { seconds: 36_000, memoryBytes: 32 * GIB };
const ADVISED = { seconds: 7_200, memoryBytes: 4 * GIB };

/** An hour on one of its four cores, in 3 GiB. It was advised 2 h and 4 GiB, in place of its own 10 h and 32 GiB. */
export function decidedRun(id: string, fields: Partial<TaskEventInput> = {}, mode: Mode = "on"): TaskEventInput {
  return {
    id,
    task: "align",
    durationSeconds: 3_600,
    inputs: { user: "ann", cpus: 4 },
    usage: { peakMemoryBytes: 3 * GIB, cpuSeconds: 3_600 },
    ownLimits: OWN_LIMITS,
    limits: mode === "on" ? ADVISED : OWN_LIMITS,
    advice: { ...ADVISED, reason: "Like runs used at most 3 GiB.", mode },
    ...fields,
  };
}

/** Enough runs of ten minutes and 1 GiB for the request to be advised far less than its own limits. */
export function steadyRuns(request: Omit<TaskEventInput, "id">): TaskEventInput[] {
  return Array.from({ length: 40 }, (_, n) => ({
    ...request,
    id: `steady-${n}`,
    durationSeconds: 600 + (n % 5),
    usage: { peakMemoryBytes: GIB },
  }));
}
