import type { SucceededEvent } from "@runcast/contract";
import type { Resource } from "@runcast/model";

/** In the order in which they are reported. */
export const RESOURCES: readonly Resource[] = ["memoryBytes", "seconds"];

/** The limits of a run's first attempt. One that is absent or null was declined. */
export type Limits = Partial<Record<Resource, number | null>>;

interface Metering {
  /** Memory is held for as long as the run lasts, so it is counted in byte-seconds. Time is counted as it is. */
  weightOf: (run: SucceededEvent) => number;
  /** How long an attempt runs before a limit that is too low kills it. */
  killedAfterSeconds: (run: SucceededEvent, limit: number) => number;
  /** What such an attempt has reserved by then. */
  reservedUntilKilled: (run: SucceededEvent, limit: number) => number;
  endReason: "memory" | "timeout";
}

/** A history does not say when a run's memory peaked, so a kill is taken to come halfway. */
const MEMORY_KILL_SHARE = 0.5;

export const METERING: Record<Resource, Metering> = {
  memoryBytes: {
    weightOf: (run) => run.durationSeconds,
    killedAfterSeconds: (run) => MEMORY_KILL_SHARE * run.durationSeconds,
    reservedUntilKilled: (run, limit) => limit * MEMORY_KILL_SHARE * run.durationSeconds,
    endReason: "memory",
  },
  seconds: {
    weightOf: () => 1,
    killedAfterSeconds: (_run, limit) => limit,
    reservedUntilKilled: (_run, limit) => limit,
    endReason: "timeout",
  },
};
