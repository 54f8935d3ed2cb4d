import type { Machine } from "@runcast/contract";
import { namer } from "../features/names.ts";
import { groupBy } from "../numbers/collections.ts";
import { clamp, mean, median, robustDeviation, sum } from "../numbers/statistics.ts";

/** A task type measures its commonest providers and machine types. */
const MAX_PER_LEVEL = 100;
/** One run moves a machine's mean as if it were at most this far from the median. */
const MAX_PULL = 0.3;
/** How hard an effect is drawn towards none. It is below 1 because kinds of machine nearly always differ. */
const SHRINKAGE = 0.5;

export const MACHINE_LEVELS = ["provider", "type"] as const;
type MachineLevel = (typeof MACHINE_LEVELS)[number];

const LABEL_OF = { provider: namer("provider:"), type: namer("type:") };

/** Such as `type:m5.xlarge`. */
export function machineLabel(level: MachineLevel, machine: Machine | undefined): string | undefined {
  const name = machine?.[level];
  return name === undefined ? undefined : LABEL_OF[level](name);
}

/** How much longer one task type takes on one provider or machine type than on the others, on the log scale. */
export interface MachineEffect {
  label: string;
  runs: number;
  measured: number;
  /** The standard error of `measured`. */
  error: number;
  /** The part of it that is unlikely to be chance. The model was fitted with this taken out, and adds it back. */
  applied: number;
}

export type Effects = ReadonlyMap<string, MachineEffect>;

/** What a model adds for a kind of machine: its type's effect, or else its provider's. */
export function appliedForKind(effects: Effects, machine: Machine | undefined): number {
  const effectAt = (level: MachineLevel) => effects.get(machineLabel(level, machine) ?? "");
  return (effectAt("type") ?? effectAt("provider"))?.applied ?? 0;
}

/** How far from `applied` the kinds of machine are that a request may turn out to run on, where it does not name one. */
export function kindVariance(effects: Effects, machine: Machine | undefined, applied: number): number {
  if (machine?.type !== undefined || effects.size === 0) return 0;
  const types = [...effects.values()].filter(({ label }) => label.startsWith("type:"));
  const kinds = types.length === 0 && machine?.provider === undefined ? [...effects.values()] : types;
  return sum(kinds.map((kind) => kind.runs * (kind.applied - applied) ** 2)) / sum(kinds.map(({ runs }) => runs)) || 0;
}

export interface Survey {
  effects: MachineEffect[];
  /** For each row, the effect to take out. */
  slowness: Float64Array;
}

/** Measures the providers, and then the types within them. A surplus is how much longer a run took than its inputs explain. */
export function surveyMachines(machines: (Machine | undefined)[], surpluses: Float64Array): Survey {
  const effects = new Map<string, MachineEffect>();
  for (const level of MACHINE_LEVELS) {
    const named = [...surpluses.keys()].filter((row) => machines[row]?.[level] !== undefined);
    const cells = [...groupBy(named, (row) => machineLabel(level, machines[row])!)]
      // One odd run is more often chance than its provider. A catalogue's types get no more than one or two runs.
      .filter(([, rows]) => rows.length > 1 || level === "type")
      .sort((a, b) => b[1].length - a[1].length)
      .slice(0, MAX_PER_LEVEL)
      .map(([label, rows]) => {
        const base = appliedForKind(effects, machines[rows[0]!]);
        const values = rows.map((row) => surpluses[row]! - base);
        const middle = median(values);
        const level = mean(values.map((value) => clamp(value, middle - MAX_PULL, middle + MAX_PULL)));
        return { label, base, values, level, scatter: mean(values.map((value) => Math.min(1, (value - middle) ** 2))) };
      });
    const centre = median(cells.map(({ level }) => level));
    const within = cells.flatMap(({ values, level }) =>
      values.length > 2 ? values.map((value) => value - level) : [],
    );
    const noise = robustDeviation(
      within.length > 0 ? within : cells.flatMap(({ values }) => values.map((value) => value - centre)),
    );
    const varianceOf = ({ scatter, values }: (typeof cells)[number]) =>
      Math.max(noise ** 2, scatter) / values.length + 1e-6;
    const between = Math.max(0, mean(cells.map((cell) => (cell.level - centre) ** 2 - SHRINKAGE * varianceOf(cell))));
    for (const cell of cells) {
      const { label, base, values } = cell;
      const measured = cell.level - centre;
      const applied = (measured * between) / (between + SHRINKAGE * varianceOf(cell));
      const error = Math.sqrt(varianceOf(cell));
      effects.set(label, { label, runs: values.length, measured: base + measured, error, applied: base + applied });
    }
  }
  return {
    effects: [...effects.values()],
    slowness: Float64Array.from(machines, (machine) => appliedForKind(effects, machine)),
  };
}
