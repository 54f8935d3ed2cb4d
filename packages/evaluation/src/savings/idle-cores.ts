import type { SucceededEvent, TaskType } from "@runcast/contract";

/** The runs of one task type that asked for one number of cores, and used at most half of them. */
export interface IdleCores extends TaskType {
  runs: number;
  requestedCores: number;
  /** CPU time over run time, of all the runs together. */
  meanCores: number;
  /** The same for each run, at the 95th percentile. */
  busiestCores: number;
  /** Whole cores that would have covered that. */
  enoughCores: number;
  /** Core-seconds requested beyond `enoughCores`. */
  spareCoreSeconds: number;
}

const MIN_RUNS = 3;
const BUSIEST_QUANTILE = 0.95;
/** A program with one thread is often measured at a little over one core. */
const MEASURING_SLACK_CORES = 0.1;

/** Takes the runs of one task type. The request is read from the inputs, since `machine.vcpus` may be a shared node's. */
export function idleCoresOf(type: TaskType, runs: readonly SucceededEvent[]): IdleCores[] {
  const byRequest = new Map<number, { seconds: number; cores: number }[]>();
  for (const { inputs, usage = {}, durationSeconds: seconds } of runs) {
    // A scheduler that does not measure CPU time reports zero.
    const cpuSeconds = usage.cpuSeconds ?? (usage.userCpuSeconds ?? Number.NaN) + (usage.systemCpuSeconds ?? 0);
    const requested = inputs?.cpus ?? inputs?.threads;
    if (typeof requested !== "number" || !cpuSeconds || seconds === 0) continue;
    const alike = byRequest.get(requested) ?? [];
    alike.push({ seconds, cores: cpuSeconds / seconds });
    byRequest.set(requested, alike);
  }

  return [...byRequest].flatMap(([requestedCores, alike]) => {
    const busiestCores = alike.sort((a, b) => a.cores - b.cores)[Math.ceil(BUSIEST_QUANTILE * alike.length) - 1]!.cores;
    const enoughCores = Math.max(1, Math.ceil(busiestCores - MEASURING_SLACK_CORES));
    if (alike.length < MIN_RUNS || 2 * enoughCores > requestedCores) return [];
    const seconds = alike.reduce((total, run) => total + run.seconds, 0);
    const meanCores = alike.reduce((total, run) => total + run.cores * run.seconds, 0) / seconds;
    const spareCoreSeconds = (requestedCores - enoughCores) * seconds;
    return { ...type, runs: alike.length, requestedCores, meanCores, busiestCores, enoughCores, spareCoreSeconds };
  });
}
