import type { Machine } from "@runcast/contract";
import { MACHINE_LEVELS, type MachineSpeeds, machineLabel } from "../context/machine-speeds.ts";
import type { Miss } from "../journal.ts";
import { median } from "../statistics.ts";
import type { RecentRun } from "./track.ts";

const RUNS_COMPARED = 9;

/**
 * Compares a run with the same task type's latest runs on other machines. A task that slows down everywhere thus
 * teaches nothing about machines, and its drift stays in plain sight.
 */
export function learnMachine(speeds: MachineSpeeds, machine: Machine, miss: Miss, recent: readonly RecentRun[]): void {
  const surplusOf = (other: Miss, where: Machine | undefined) => other.machineBlindResidual - speeds.slownessOn(where);
  for (const level of MACHINE_LEVELS) {
    const label = machineLabel(level, machine);
    if (label === undefined) continue;
    const elsewhere = recent.filter(
      (run) => run.machine?.[level] !== undefined && run.machine[level] !== machine[level],
    );
    if (elsewhere.length === 0) continue;
    const scored = elsewhere.filter((run) => run.miss).slice(-RUNS_COMPARED);
    // Runs that were never scored are those the model was fitted to, so they have no surplus.
    const usual = scored.length > 0 ? median(scored.map((run) => surplusOf(run.miss!, run.machine))) : 0;
    speeds.learn(level, label, surplusOf(miss, machine) - usual);
  }
}
