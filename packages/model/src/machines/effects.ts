import type { Machine } from "@runcast/contract";
import { namer } from "../features/names.ts";
import { groupBy } from "../numbers/collections.ts";
import { mean, median, robustDeviation } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";

const { maxPerLevel, hostRuns, hostNeighbours } = PARAMETERS.machines;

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
  measured: number;
  /** The standard error of `measured`. */
  error: number;
  /** The part of it that is unlikely to be chance. The model was fitted with this taken out, and adds it back. */
  applied: number;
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
      .sort((a, b) => b[1].length - a[1].length)
      .slice(0, maxPerLevel);
    const cells = machines.flatMap(([label, runs]) =>
      stretchesOf(runs, isChanging ? hostRuns : runs.length).map((runs, age) => {
        return { label, runs, age, measured: median(runs.map(({ value }) => value)) };
      }),
    );
    const centre = median(cells.map(({ measured }) => measured));
    const within = cells.flatMap(({ runs, measured }) =>
      runs.length > 2 ? runs.map((run) => run.value - measured) : [],
    );
    const noise = robustDeviation(within.length > 0 ? within : left.map(({ value }) => value - centre));
    // A median's variance is π/2 times a mean's.
    const varianceOf = (runs: Surplus[]) => ((Math.PI / 2) * noise ** 2) / runs.length + 1e-6;
    const between = mean(cells.map(({ measured, runs }) => (measured - centre) ** 2 - varianceOf(runs)));
    for (const { label, runs, age, measured: raw } of cells) {
      const measured = machines.length > 1 ? raw - centre : 0;
      const applied = between > 0 ? (measured * between) / (between + varianceOf(runs)) : 0;
      for (const { row } of runs) survey.slowness[row]! += applied;
      if (age === 0) survey.effects.push({ label, measured, error: Math.sqrt(varianceOf(runs)), applied });
    }
  }
  return survey;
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
