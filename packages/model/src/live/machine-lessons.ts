import type { Machine } from "@runcast/contract";
import { MACHINE_LEVELS, type MachineLevel, type MachineSpeeds } from "../context/machine-speeds.ts";
import type { Miss } from "../journal.ts";
import { clamp } from "../statistics.ts";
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
  const weight = 1 / (1 + (miss.deviation / HALF_WEIGHT_DEVIATION) ** 2);
  for (const level of MACHINE_LEVELS) {
    const name = machine[level];
    if (name === undefined) continue;
    const { compared, scored } = latestElsewhere(recent, level, name);
    if (compared.length === 0) continue;
    const own = miss.machineBlindResidual - speeds.slownessOn(machine);
    // Runs that were never scored are those the model was fitted to, so they have no surplus.
    let surplus = scored.length === 0 ? bounded(own) : 0;
    for (const run of scored)
      surplus += bounded(own - (run.miss!.machineBlindResidual - speeds.slownessOn(run.machine)));
    const step = speeds.learn(level, name, surplus / Math.max(1, scored.length), weight);
    // Only differences are observed. Models use hosts' factors as they stand, so their average must not wander.
    if (level === "host") for (const other of compared) speeds.shift(level, other, -step / compared.length);
  }
}

function bounded(evidence: number): number {
  return clamp(evidence, -MAX_EVIDENCE, MAX_EVIDENCE);
}

/** The other machines that the latest runs were on, and the latest of those runs that were scored. Oldest first. */
function latestElsewhere(recent: readonly RecentRun[], level: MachineLevel, name: string) {
  const compared: string[] = [];
  const scored: RecentRun[] = [];
  for (let at = recent.length - 1; at >= 0 && scored.length < RUNS_COMPARED; at--) {
    const run = recent[at]!;
    const other = run.machine?.[level];
    if (other === undefined || other === name) continue;
    if (compared.length < RUNS_COMPARED) compared.push(other);
    if (run.miss) scored.push(run);
  }
  return { compared: compared.reverse(), scored: scored.reverse() };
}
