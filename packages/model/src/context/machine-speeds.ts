import type { Machine } from "@runcast/contract";
import { clamp, mean } from "../statistics.ts";

const MAX_LABELS = 20_000;
/** Runs' worth of belief that a machine is average. Hosts of one cluster mostly are; a new type mostly is not. */
const PRIOR_RUNS = { provider: 4, type: 0.5, host: 8 } as const;
/** A factor is an average over about this many runs, so that it can follow a machine that degrades. */
const MEMORY_RUNS = 40;
/** One odd run says little about its machine. */
const MAX_EVIDENCE = 1.5;

export const MACHINE_LEVELS = ["provider", "type", "host"] as const;
export type MachineLevel = (typeof MACHINE_LEVELS)[number];

export interface SpeedFactor {
  /** Log of how many times longer tasks take there. */
  slowness: number;
  runs: number;
}

export function machineLabel(level: MachineLevel, machine: Machine | undefined): string | undefined {
  const name = machine?.[level];
  return name === undefined ? undefined : `${level}:${name}`;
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
    for (const label of machineLabels(machine)) total += this.slownessOf(label) ?? 0;
    return total;
  }

  /** Moves a factor towards explaining `surplus`: how much longer a run took there than the factors said. */
  learn(level: MachineLevel, label: string, surplus: number): void {
    const { slowness, runs } = this.factors.get(label) ?? { slowness: 0, runs: 0 };
    const gain = 1 / Math.min(MEMORY_RUNS, runs + 1 + PRIOR_RUNS[level]);
    this.factors.delete(label);
    this.factors.set(label, {
      slowness: slowness + gain * clamp(surplus, -MAX_EVIDENCE, MAX_EVIDENCE),
      runs: runs + 1,
    });
    if (this.factors.size > MAX_LABELS) this.factors.delete(this.factors.keys().next().value!);
  }

  /** The deviation between hosts, which an answer for an unknown host must allow for. */
  spreadAmong(machines: readonly (Machine | undefined)[]): number {
    const values = machines
      .flatMap((machine) => machineLabels(machine, ["host"]))
      .map((label) => this.slownessOf(label) ?? 0);
    return values.length > 0 ? Math.sqrt(mean(values.map((value) => value ** 2))) : 0;
  }
}
