import type { Machine } from "@runcast/contract";
import { namer } from "../features/names.ts";
import { groupBy } from "../numbers/collections.ts";
import { clamp, mean, median, robustDeviation, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { maxPerLevel, hostRuns, hostNeighbours, shrinkage, maxPull, minRuns } = PARAMETERS.machines;

export const MACHINE_LEVELS = ["provider", "type", "host"] as const;
export type MachineLevel = (typeof MACHINE_LEVELS)[number];

const LABEL_OF = { provider: namer("provider:"), type: namer("type:"), host: namer("host:") };

/** Such as `type:m5.xlarge`. */
export function machineLabel(level: MachineLevel, machine: Machine | undefined): string | undefined {
  const name = machine?.[level];
  return name === undefined ? undefined : LABEL_OF[level](name);
}

/** How much longer one task type takes on one provider, machine type or host than on the others, on the log scale. */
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

export type EffectsByLevel = Record<MachineLevel, MachineEffect[]>;

export function byLevel(effects: readonly MachineEffect[]): EffectsByLevel {
  const at = (level: MachineLevel) => effects.filter(({ label }) => label.startsWith(`${level}:`));
  return { provider: at("provider"), type: at("type"), host: at("host") };
}

/** How far from `applied` the kinds of machine are that a request may turn out to run on, where it does not name one. */
export function kindDeviation(effects: EffectsByLevel, machine: Machine | undefined, applied: number): number {
  if (machine?.type !== undefined) return 0;
  const kinds = effects.type.length === 0 && machine?.provider === undefined ? effects.provider : effects.type;
  const squares = sum(kinds.map((kind) => kind.runs * (kind.applied - applied) ** 2));
  return Math.sqrt(squares / sum(kinds.map(({ runs }) => runs))) || 0;
}

export interface Survey {
  effects: MachineEffect[];
  /** For each row, the sum of the effects to take out. */
  slowness: Float64Array;
}

/** A run, with how much longer it took than its inputs explain. */
export interface Surplus {
  row: number;
  machine: Machine | undefined;
  value: number;
}

/** Measures a task type's own machine effects, one level after another. With `isInOrder`, runs are in time order. */
export function surveyMachines(surpluses: Surplus[], rowCount: number, isInOrder: boolean): Survey {
  const survey: Survey = { effects: [], slowness: new Float64Array(rowCount) };
  for (const level of MACHINE_LEVELS) {
    const named = surpluses.filter(({ machine }) => machine?.[level] !== undefined);
    if (named.length === 0) continue;
    let left = named.map((run) => ({ ...run, value: run.value - survey.slowness[run.row]! }));
    // A host can degrade, so it is measured stretch by stretch, against the runs on other hosts at that time.
    const isChanging = level === "host" && isInOrder;
    if (isChanging) left = againstNeighbours(left);
    const machines = [...groupBy(left, ({ machine }) => machineLabel(level, machine)!)]
      .filter(([, runs]) => runs.length >= minRuns[level])
      .sort((a, b) => b[1].length - a[1].length)
      .slice(0, maxPerLevel);
    if (machines.length === 0) continue;
    const cells = machines.flatMap(([label, runs]) =>
      stretchesOf(runs, isChanging ? hostRuns : runs.length).map((runs, age) => {
        return { label, runs, age, measured: robustMean(runs.map(({ value }) => value)) };
      }),
    );
    const centre = median(cells.map(({ measured }) => measured));
    const within = cells.flatMap(({ runs, measured }) =>
      runs.length > 2 ? runs.map((run) => run.value - measured) : [],
    );
    const noise = robustDeviation(within.length > 0 ? within : left.map(({ value }) => value - centre));
    const varianceOf = (runs: Surplus[]) => {
      const level = median(runs.map(({ value }) => value));
      const scatter = mean(runs.map(({ value }) => Math.min(1, (value - level) ** 2)));
      return Math.max(noise ** 2, scatter) / runs.length + 1e-6;
    };
    const between = mean(
      cells.map(({ measured, runs }) => (measured - centre) ** 2 - shrinkage[level] * varianceOf(runs)),
    );
    for (const { label, runs, age, measured: raw } of cells) {
      const measured = machines.length > 1 ? raw - centre : 0;
      const applied = between > 0 ? (measured * between) / (between + shrinkage[level] * varianceOf(runs)) : 0;
      // A machine type's figures include its provider's.
      const base = level === "type" ? survey.slowness[runs[0]!.row]! : 0;
      for (const { row } of runs) survey.slowness[row]! += applied;
      const error = Math.sqrt(varianceOf(runs));
      if (age === 0)
        survey.effects.push({ label, runs: runs.length, measured: base + measured, error, applied: base + applied });
    }
  }
  return survey;
}

function robustMean(values: number[]): number {
  const centre = median(values);
  return mean(values.map((value) => clamp(value, centre - maxPull, centre + maxPull)));
}

/** Newest first. What is left over goes to the oldest. */
function stretchesOf<T>(items: T[], length: number): T[][] {
  const count = Math.max(1, Math.floor(items.length / length));
  return Array.from({ length: count }, (_, age) =>
    items.slice(age === count - 1 ? 0 : -(age + 1) * length, items.length - age * length),
  );
}

function againstNeighbours(runs: Surplus[]): Surplus[] {
  return stretchesOf(runs, hostNeighbours)
    .reverse()
    .flatMap((neighbours) => {
      const level = median(neighbours.map(({ value }) => value));
      return neighbours.map((run) => ({ ...run, value: run.value - level }));
    });
}
