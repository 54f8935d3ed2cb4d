import type { Machine } from "@runcast/contract";
import { namer } from "../features/names.ts";
import { sortedQuantile, Z_95 } from "../statistics.ts";

const MAX_LABELS = 20_000;
/** Runs' worth of belief that a machine is average. Hosts of one cluster mostly are; a new type mostly is not. */
const PRIOR_RUNS = { provider: 4, type: 0.5, host: 8 } as const;
/** A factor is an average over about this many runs, so that it can follow a machine that degrades. */
const MEMORY_RUNS = 40;

export const MACHINE_LEVELS = ["provider", "type", "host"] as const;
export type MachineLevel = (typeof MACHINE_LEVELS)[number];

export interface SpeedFactor {
  /** Log of how many times longer tasks take there. */
  slowness: number;
  runs: number;
}

const LABEL_OF = { provider: namer("provider:"), type: namer("type:"), host: namer("host:") };

export function machineLabel(level: MachineLevel, machine: Machine | undefined): string | undefined {
  const name = machine?.[level];
  return name === undefined ? undefined : LABEL_OF[level](name);
}

export function machineLabels(
  machine: Machine | undefined,
  levels: readonly MachineLevel[] = MACHINE_LEVELS,
): string[] {
  return machine ? levels.map((level) => machineLabel(level, machine)).filter((label) => label !== undefined) : [];
}

/** How slow each provider, machine type and host is, learned from every task type that runs there. */
export class MachineSpeeds {
  /** In order of last use. */
  readonly factors: Map<string, SpeedFactor>;

  constructor(factors: Iterable<[string, SpeedFactor]> = []) {
    this.factors = new Map(factors);
  }

  readonly slownessOf = (label: string): number | undefined => this.factors.get(label)?.slowness;

  slownessOn(machine: Machine | undefined): number {
    let total = 0;
    for (const level of MACHINE_LEVELS) {
      const label = machineLabel(level, machine);
      if (label !== undefined) total += this.slownessOf(label) ?? 0;
    }
    return total;
  }

  /** Moves a factor towards explaining `surplus`, how much longer a run took there than expected. Gives the step. */
  learn(level: MachineLevel, label: string, surplus: number, weight: number): number {
    const { slowness, runs } = this.factors.get(label) ?? { slowness: 0, runs: 0 };
    const step = (weight * surplus) / Math.min(MEMORY_RUNS, runs + weight + PRIOR_RUNS[level]);
    this.factors.delete(label);
    this.#put(label, { slowness: slowness + step, runs: runs + weight });
    return step;
  }

  shift(label: string, step: number): void {
    const { slowness, runs } = this.factors.get(label) ?? { slowness: 0, runs: 0 };
    this.#put(label, { slowness: slowness + step, runs });
  }

  /** For a request that names no host: how the hosts that a task type ran on lately differ from the average. */
  amongHosts(runs: readonly { machine?: Machine }[]): { typical: number; deviation: number } {
    const values: number[] = [];
    for (const { machine } of runs) {
      const label = machineLabel("host", machine);
      if (label !== undefined) values.push(this.slownessOf(label) ?? 0);
    }
    if (values.length === 0) return { typical: 0, deviation: 0 };
    values.sort((a, b) => a - b);
    const typical = sortedQuantile(values, 0.5);
    const reach = Math.max(typical - sortedQuantile(values, 0.05), sortedQuantile(values, 0.95) - typical);
    return { typical, deviation: reach / Z_95 };
  }

  #put(label: string, factor: SpeedFactor): void {
    this.factors.set(label, factor);
    if (this.factors.size > MAX_LABELS) this.factors.delete(this.factors.keys().next().value!);
  }
}
