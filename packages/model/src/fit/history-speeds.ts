import type { Machine, SucceededEvent } from "@runcast/contract";
import { UPSTREAM_PREFIX } from "../context/feature-names.ts";
import { MACHINE_LEVELS, MachineSpeeds, machineLabel } from "../context/machine-speeds.ts";
import { tableRow } from "../features/encoder.ts";
import type { ContextFeatures } from "../journal.ts";
import { groupBy, median, sum } from "../statistics.ts";
import { Design } from "./design.ts";
import { featuresOf } from "./example.ts";
import { chooseOffset, toLog } from "./log-scale.ts";
import { fitTrend, machineEffect } from "./trend.ts";

const ROUNDS = 8;
/** Runs of one task type share its quirks, so beyond a few they say no more about the machine. */
const RUNS_FOR_HALF_WEIGHT = 2;
const PRIOR_WEIGHT = { provider: 0.5, type: 0.1, host: 1 } as const;

type History = readonly { event: SucceededEvent; context: ContextFeatures }[];

interface Surplus {
  machine: Machine | undefined;
  /** How much longer the run took than its inputs explain, on the log scale. */
  value: number;
}

/** Speed factors from whole histories at once: the two-way table of task types by machines, solved by alternation. */
export function speedsFromHistories(histories: readonly History[]): MachineSpeeds {
  const speeds = new MachineSpeeds();
  const tasks = histories.filter(spansMachines).map(surplusesOf);
  for (const level of MACHINE_LEVELS) {
    const cells = tasks
      .map((surpluses) =>
        [...groupBy(surpluses, ({ machine }) => machineLabel(level, machine))].flatMap(([label, runs]) => {
          const value = median(runs.map(({ machine, value }) => value - speeds.slownessOn(machine)));
          return label === undefined
            ? []
            : [{ label, value, runs: runs.length, weight: runs.length / (runs.length + RUNS_FOR_HALF_WEIGHT) }];
        }),
      )
      .filter((ofTask) => ofTask.length > 1);
    for (let round = 0; round < ROUNDS; round++) {
      const centred = cells.flatMap((ofTask) => {
        const own = weightedMean(ofTask, ({ label, value }) => value - (speeds.slownessOf(label) ?? 0), 0);
        return ofTask.map((cell) => ({ ...cell, value: cell.value - own }));
      });
      for (const [label, ofLabel] of groupBy(centred, (cell) => cell.label)) {
        const slowness = weightedMean(ofLabel, ({ value }) => value, PRIOR_WEIGHT[level]);
        speeds.set(label, { slowness, runs: sum(ofLabel.map(({ runs }) => runs)) });
      }
    }
  }
  return speeds;
}

function spansMachines(history: History): boolean {
  return MACHINE_LEVELS.some((level) =>
    history.some(({ event }) => event.machine?.[level] !== history[0]!.event.machine?.[level]),
  );
}

function surplusesOf(history: History): Surplus[] {
  const seconds = new Float64Array(history.map(({ event }) => event.durationSeconds));
  const offset = chooseOffset(seconds);
  const targets = seconds.map((value) => toLog(value, offset));
  const rows = history.map(({ event, context }) => {
    // The task's own earlier runs would carry the machine's effect with them.
    const upstream = Object.entries(context).filter(([name]) => name.startsWith(UPSTREAM_PREFIX));
    return featuresOf({ spec: event, context: Object.fromEntries(upstream), slowness: 0 });
  });
  const { design, table } = Design.fit(rows);
  const { trend, leftOut } = fitTrend(
    { table, terms: design.terms(table), maxTerms: 80 },
    targets,
    new Float64Array(targets.length).fill(1),
  );
  return history.map(({ event }, row) => ({
    machine: event.machine,
    value: targets[row]! - leftOut[row]! + machineEffect(trend, design, tableRow(table, row)),
  }));
}

function weightedMean<T extends { weight: number }>(
  items: T[],
  valueOf: (item: T) => number,
  priorWeight: number,
): number {
  return sum(items.map((item) => item.weight * valueOf(item))) / (sum(items.map(({ weight }) => weight)) + priorWeight);
}
