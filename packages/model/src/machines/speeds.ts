import type { Machine, TaskKey } from "@runcast/contract";
import { mean, median, robustDeviation, sum } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { MACHINE_LEVELS, type MachineEffect, machineLabel } from "./effects.ts";

const { maxWitnesses, taskDeviation } = PARAMETERS.machines;

type Effects = ReadonlyMap<string, MachineEffect>;

/** What other task types add to a model's own view of a machine, on the log scale. */
export interface SpeedCorrection {
  shift: number;
  doubt: number;
}

const NO_CORRECTION: SpeedCorrection = { shift: 0, doubt: 0 };

/**
 * Every task type's measured machine effects. A task type that has run little on a machine, or never, asks those that
 * have run both there and where it has. Its own runs outweigh them as they add up, so nothing unrelated moves it.
 */
export class MachineSpeeds {
  readonly #byType = new Map<TaskKey, Effects>();
  readonly #byLabel = new Map<string, Map<TaskKey, Effects>>();
  /** By label: its best witnesses, and the corrections worked out from them so far. */
  readonly #cache = new Map<string, { witnesses: [TaskKey, Effects][]; corrections: Map<TaskKey, SpeedCorrection> }>();

  set(key: TaskKey, effects: readonly MachineEffect[]): void {
    for (const label of this.#byType.get(key)?.keys() ?? []) {
      const types = this.#byLabel.get(label)!;
      if (types.delete(key) && types.size === 0) this.#byLabel.delete(label);
      this.#cache.delete(label);
    }
    for (const { corrections } of this.#cache.values()) corrections.delete(key);
    if (effects.length === 0) return void this.#byType.delete(key);
    const byLabel = new Map(effects.map((effect) => [effect.label, effect]));
    this.#byType.set(key, byLabel);
    for (const label of byLabel.keys()) {
      this.#byLabel.set(label, (this.#byLabel.get(label) ?? new Map<TaskKey, Effects>()).set(key, byLabel));
      this.#cache.delete(label);
    }
  }

  correctionFor(key: TaskKey, machine: Machine | undefined): SpeedCorrection {
    if (!machine || !this.#byType.has(key)) return NO_CORRECTION;
    let [shift, variance] = [0, 0];
    for (const level of MACHINE_LEVELS) {
      const label = machineLabel(level, machine);
      if (label === undefined || !this.#byLabel.has(label)) continue;
      const { witnesses, corrections } = this.#cached(label);
      let correction = corrections.get(key);
      if (!correction) {
        const others = witnesses.flatMap(([other, effects]) => (other === key ? [] : effects));
        corrections.set(key, (correction = correctionOf(level, label, this.#byType.get(key)!, others)));
      }
      shift += correction.shift;
      variance += correction.doubt ** 2;
    }
    return { shift, doubt: Math.sqrt(variance) };
  }

  #cached(label: string) {
    let cached = this.#cache.get(label);
    if (cached) return cached;
    // Ties go by name, so that the order in which models were published changes nothing.
    const witnesses = [...this.#byLabel.get(label)!]
      .filter(([, effects]) => effects.size > 1)
      .sort(([a, ofA], [b, ofB]) => ofA.get(label)!.error - ofB.get(label)!.error || (a < b ? -1 : 1))
      .slice(0, maxWitnesses);
    this.#cache.set(label, (cached = { witnesses, corrections: new Map() }));
    return cached;
  }
}

function correctionOf(level: string, label: string, own: Effects, witnesses: Effects[]): SpeedCorrection {
  const others = [...own.values()].filter((effect) => effect.label !== label && effect.label.startsWith(level));
  // Each task type measures from a zero of its own, so the two are lined up on the machines that both know.
  const claims = witnesses.flatMap((witness) => {
    const gaps = others.flatMap((ours) => ours.applied - (witness.get(ours.label)?.measured ?? NaN));
    const known = gaps.filter((gap) => !Number.isNaN(gap));
    return known.length === 0 ? [] : witness.get(label)!.measured + mean(known);
  });
  if (claims.length === 0) return NO_CORRECTION;
  const claim = median(claims);
  const scatter = robustDeviation(claims.map((each) => each - claim));
  const variance = (taskDeviation ** 2 + sum(claims.map(() => scatter ** 2))) / claims.length;
  const measured = own.get(label);
  if (!measured) return { shift: claim, doubt: Math.sqrt(variance) };
  // A claim that its own runs plainly contradict is about some other task, and loses its say.
  const trust = measured.error ** 2 / (measured.error ** 2 + variance + (claim - measured.measured) ** 2 / 4);
  return { shift: trust * (claim - measured.applied), doubt: 0 };
}
