import type { Limits } from "@runcast/model";

const MINUTE = 60;
const MEBIBYTE = 2 ** 20;

/** What a job needs beyond the task that its engine measures. */
const MARGINS = {
  // Slurm measures the whole job, so nothing is left out.
  slurm: { seconds: 0, memoryBytes: 0 },
  // Nextflow has Slurm signal a task 30 s before its limit, and Slurm may do so 60 s earlier still. The rest is for
  // staging files and starting a container, which `realtime` leaves out. `peak_rss` leaves out the wrapper's shells.
  nextflow: { seconds: 5 * MINUTE, memoryBytes: 64 * MEBIBYTE },
  // On a cluster each job starts up to two Snakemake processes of its own, which a benchmark leaves out. They take
  // 250 MiB for an empty workflow, and each loads whatever the Snakefile imports.
  snakemake: { seconds: 2 * MINUTE, memoryBytes: 512 * MEBIBYTE },
};

export type Engine = keyof typeof MARGINS;

export interface Bounds {
  /** What the task would ask for without us. It has done so far, so a margin alone never passes it. */
  limits?: Limits;
  ceiling?: Limits;
}

/** The limits to give the engine, so that the task itself gets the advised ones. */
export function withEngineMargins(engine: Engine, advised: Limits, { limits, ceiling }: Bounds = {}): Limits {
  const widened = (resource: keyof Limits) => {
    const [amount, own] = [advised[resource], limits?.[resource]];
    if (amount === undefined) return undefined;
    const most = Math.min(own && own >= amount ? own : Infinity, ceiling?.[resource] ?? Infinity);
    return Math.max(amount, Math.min(amount + MARGINS[engine][resource], most));
  };
  return { seconds: widened("seconds"), memoryBytes: widened("memoryBytes") };
}
