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
  /** By label, in order of last use. */
  readonly #factors = new Map<string, SpeedFactor>();
  /** The same factors by level and name, since every run looks up dozens. */
  readonly #named: Record<MachineLevel, Map<string, SpeedFactor>> = {
    provider: new Map(),
    type: new Map(),
    host: new Map(),
  };

  get factors(): ReadonlyMap<string, Readonly<SpeedFactor>> {
    return this.#factors;
  }

  readonly slownessOf = (label: string): number | undefined => this.#factors.get(label)?.slowness;

  slownessOn(machine: Machine | undefined): number {
    if (!machine) return 0;
    const { provider, type, host } = this.#named;
    return slownessIn(provider, machine.provider) + slownessIn(type, machine.type) + slownessIn(host, machine.host);
  }

  set(label: string, factor: SpeedFactor): void {
    const [level, name] = partsOf(label);
    this.#factors.set(label, factor);
    this.#named[level].set(name, factor);
    if (this.#factors.size <= MAX_LABELS) return;
    const stalest = this.#factors.keys().next().value!;
    const [stalestLevel, stalestName] = partsOf(stalest);
    this.#factors.delete(stalest);
    this.#named[stalestLevel].delete(stalestName);
  }

  /** Moves a factor towards explaining `surplus`, how much longer a run took there than expected. Gives the step. */
  learn(level: MachineLevel, name: string, surplus: number, weight: number): number {
    const factor = this.#factorOf(level, name);
    const step = (weight * surplus) / Math.min(MEMORY_RUNS, factor.runs + weight + PRIOR_RUNS[level]);
    factor.slowness += step;
    factor.runs += weight;
    const label = LABEL_OF[level](name);
    this.#factors.delete(label);
    this.#factors.set(label, factor);
    return step;
  }

  shift(level: MachineLevel, name: string, step: number): void {
    this.#factorOf(level, name).slowness += step;
  }

  /** For a request that names no host: how the hosts that a task type ran on lately differ from the average. */
  amongHosts(runs: readonly { machine?: Machine }[]): { typical: number; deviation: number } {
    const values: number[] = [];
    for (const { machine } of runs) {
      if (machine?.host !== undefined) values.push(slownessIn(this.#named.host, machine.host));
    }
    if (values.length === 0) return { typical: 0, deviation: 0 };
    values.sort((a, b) => a - b);
    const typical = sortedQuantile(values, 0.5);
    const reach = Math.max(typical - sortedQuantile(values, 0.05), sortedQuantile(values, 0.95) - typical);
    return { typical, deviation: reach / Z_95 };
  }

  #factorOf(level: MachineLevel, name: string): SpeedFactor {
    let factor = this.#named[level].get(name);
    if (!factor) this.set(LABEL_OF[level](name), (factor = { slowness: 0, runs: 0 }));
    return factor;
  }
}

function slownessIn(factors: Map<string, SpeedFactor>, name: string | undefined): number {
  return name === undefined ? 0 : (factors.get(name)?.slowness ?? 0);
}

function partsOf(label: string): [level: MachineLevel, name: string] {
  const colon = label.indexOf(":");
  return [label.slice(0, colon) as MachineLevel, label.slice(colon + 1)];
}
