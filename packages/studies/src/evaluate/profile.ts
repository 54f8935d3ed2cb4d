import type { SucceededEvent } from "@runcast/contract";
import { mean, sum } from "@runcast/model";

const MEASURES = {
  durationSeconds: (run) => run.durationSeconds,
  /** Cores kept busy: 1 is all of one. */
  cpuUtilisation: (run) => (cpuSecondsOf(run) ?? Number.NaN) / run.durationSeconds,
  peakMemoryBytes: (run) => run.usage?.peakMemoryBytes,
  writeBytes: (run) => run.usage?.writeBytes,
  readBytes: (run) => run.usage?.readBytes,
  transferBytes: (run) => run.usage?.transferBytes,
  bandwidthBytesPerSecond: (run) => run.usage?.bandwidthBytesPerSecond,
} satisfies Record<string, (run: SucceededEvent) => number | undefined>;

export type Measure = keyof typeof MEASURES;

/** A measure that no run has is absent. */
export type Profile = Partial<Record<Measure, { runs: number; mean: number; deviation: number }>>;

/** Pham et al.'s Table 4. */
export function profileOf(runs: readonly SucceededEvent[]): Profile {
  const profile: Profile = {};
  for (const measure of Object.keys(MEASURES) as Measure[]) {
    const values = runs.map((run) => MEASURES[measure](run) ?? Number.NaN).filter(Number.isFinite);
    if (values.length === 0) continue;
    const centre = mean(values);
    const variance = sum(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1);
    profile[measure] = { runs: values.length, mean: centre, deviation: Math.sqrt(variance) };
  }
  return profile;
}

function cpuSecondsOf({ usage = {} }: SucceededEvent): number | undefined {
  const { cpuSeconds, userCpuSeconds, systemCpuSeconds = 0 } = usage;
  return cpuSeconds ?? (userCpuSeconds === undefined ? undefined : userCpuSeconds + systemCpuSeconds);
}
