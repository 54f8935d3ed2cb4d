import type { LimitAdvice } from "@runcast/contract";
import type { Limits } from "@runcast/model";
import { type Bounds, type Engine, withEngineMargins } from "./engine-margins.ts";

const MINUTES_PER_DAY = 24 * 60;

/**
 * The advised limits in each engine's syntax, with that engine's margins. No form is ever below the number it stands
 * for. A limit that is declined stays the request's own, so that pasting never drops it.
 */
export function pasteForms(advised: Limits, bounds: Bounds = {}): LimitAdvice["paste"] {
  if (advised.seconds === undefined && advised.memoryBytes === undefined) return undefined;
  const [slurm, nextflow, snakemake] = [
    inEngineUnits("slurm", advised, bounds),
    inEngineUnits("nextflow", advised, bounds),
    inEngineUnits("snakemake", advised, bounds),
  ];
  const directives = (equals: string) =>
    written(
      nextflow,
      (minutes) => `time${equals}'${minutes}m'`,
      (size) => `memory${equals}'${size} MB'`,
    ).join("\n");
  return {
    slurm: written(
      slurm,
      (minutes) => `--time=${slurmTime(minutes)}`,
      (size) => `--mem=${size}M`,
    ).join(" "),
    nextflow: directives(" "),
    nextflowConfig: directives(" = "),
    snakemake: `resources: ${written(
      snakemake,
      (minutes) => `runtime=${minutes}`,
      (size) => `mem_mb=${size}`,
    ).join(", ")}`,
  };
}

interface EngineLimits {
  minutes?: number;
  megabytes?: number;
}

/** Rounded up to the whole units that the engine takes. */
export function engineUnits(engine: Engine, { seconds, memoryBytes }: Limits): EngineLimits {
  // Slurm's M and Nextflow's MB are 2^20 bytes. Snakemake's executors read mem_mb as that or as a million.
  const megabyte = engine === "snakemake" ? 1e6 : 2 ** 20;
  return { minutes: seconds && Math.ceil(seconds / 60), megabytes: memoryBytes && Math.ceil(memoryBytes / megabyte) };
}

function inEngineUnits(engine: Engine, advised: Limits, bounds: Bounds): EngineLimits {
  const { seconds = bounds.limits?.seconds, memoryBytes = bounds.limits?.memoryBytes } = withEngineMargins(
    engine,
    advised,
    bounds,
  );
  return engineUnits(engine, { seconds, memoryBytes });
}

type Spelling = (amount: number) => string;

function written({ minutes, megabytes }: EngineLimits, time: Spelling, memory: Spelling): string[] {
  return [...(minutes ? [time(minutes)] : []), ...(megabytes ? [memory(megabytes)] : [])];
}

/** Always with seconds, since Slurm reads two parts as minutes and seconds. */
export function slurmTime(minutes: number): string {
  const days = Math.floor(minutes / MINUTES_PER_DAY);
  const clock = [Math.floor((minutes % MINUTES_PER_DAY) / 60), minutes % 60, 0];
  return (days > 0 ? `${days}-` : "") + clock.map((part) => String(part).padStart(2, "0")).join(":");
}
