import type { LimitAdvice } from "@runcast/contract";
import type { Limits } from "@runcast/model";

const MINUTES_PER_DAY = 24 * 60;

/** The limits in each engine's syntax. No form is ever below the number it stands for. */
export function pasteForms({ seconds, memoryBytes }: Limits): LimitAdvice["paste"] {
  if (seconds === undefined && memoryBytes === undefined) return undefined;
  const inUnitsOf = (unit: number, amount?: number) => amount && Math.ceil(amount / unit);
  const minutes = inUnitsOf(60, seconds);
  // Slurm's M and Nextflow's MB are 2^20 bytes. Snakemake's executors read mem_mb as that or as a million.
  const mebibytes = inUnitsOf(2 ** 20, memoryBytes);
  const megabytes = inUnitsOf(1e6, memoryBytes);
  const joined = (separator: string, ...parts: (string | 0 | undefined)[]) => parts.filter(Boolean).join(separator);
  return {
    slurm: joined(" ", minutes && `--time=${slurmTime(minutes)}`, mebibytes && `--mem=${mebibytes}M`),
    nextflow: joined("\n", minutes && `time '${minutes}m'`, mebibytes && `memory '${mebibytes} MB'`),
    nextflowConfig: joined("\n", minutes && `time = '${minutes}m'`, mebibytes && `memory = '${mebibytes} MB'`),
    snakemake: `resources: ${joined(", ", minutes && `runtime=${minutes}`, megabytes && `mem_mb=${megabytes}`)}`,
  };
}

/** Always with seconds, since Slurm reads two parts as minutes and seconds. */
function slurmTime(minutes: number): string {
  const days = Math.floor(minutes / MINUTES_PER_DAY);
  const clock = [Math.floor((minutes % MINUTES_PER_DAY) / 60), minutes % 60, 0];
  return (days > 0 ? `${days}-` : "") + clock.map((part) => String(part).padStart(2, "0")).join(":");
}
