import type { Machine } from "@runcast/contract";
import { MACHINE_LEVELS, type MachineSpeeds, machineLabel } from "../context/machine-speeds.ts";
import type { Miss } from "../journal.ts";
import { clamp, mean } from "../statistics.ts";
import type { RecentRun } from "./track.ts";

const RUNS_COMPARED = 9;
/** One odd run says little about its machine. */
const MAX_EVIDENCE = 1.2;
/** Noisy tasks would jolt the factors that precise ones rely on. One with this deviation counts half. */
const HALF_WEIGHT_DEVIATION = 0.15;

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
    const others = scored.length > 0 ? scored.map((run) => surplusOf(run.miss!, run.machine)) : [0];
    const own = surplusOf(miss, machine);
    const surplus = mean(others.map((other) => clamp(own - other, -MAX_EVIDENCE, MAX_EVIDENCE)));
    const step = speeds.learn(level, label, surplus, 1 / (1 + (miss.deviation / HALF_WEIGHT_DEVIATION) ** 2));
    // Only differences are observed. Models use hosts' factors as they stand, so their average must not wander.
    const compared = elsewhere.slice(-RUNS_COMPARED);
    if (level === "host")
      for (const run of compared) speeds.shift(machineLabel(level, run.machine)!, -step / compared.length);
  }
}
