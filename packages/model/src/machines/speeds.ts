import type { Machine, TaskKey } from "@runcast/contract";
import { mean, sum } from "../numbers/statistics.ts";
import { type Effects, MACHINE_LEVELS, type MachineEffect, machineLabel } from "./effects.ts";

/** A task type asks the task types that know a machine best. */
const MAX_WITNESSES = 32;
/** How much one machine's effect differs from one task type to another, before any evidence. */
const TASK_DEVIATION = 0.1;
/** With this many witnesses, a machine type is taken to differ from its provider by half of what they claim. */
const TYPE_PRIOR_WITNESSES = 2.5;
/** A claim this many standard errors from a task type's own runs is about some other kind of task. */
const CONTRADICTION = 5;
/** With this many runs on a machine, a model knows it better than any witness. */
const SETTLED_RUNS = 10;

/** What other task types add to a model's own view of a machine, on the log scale. */
export interface SpeedCorrection {
  shift: number;
  /** A variance. */
  doubt: number;
}

/** What other task types say a machine's effect on one task type is. */
interface Claim {
  slowness: number;
  variance: number;
  witnesses: number;
}

const NO_CORRECTION: SpeedCorrection = { shift: 0, doubt: 0 };

/**
 * Every task type's measured machine effects. A task type that has run little on a machine, or never, asks those that
 * have run both there and where it has. Its own runs outweigh them as they add up, so nothing unrelated moves it.
 */
export class MachineSpeeds {
  readonly #byType = new Map<TaskKey, Effects>();
  readonly #byLabel = new Map<string, Map<TaskKey, Effects>>();
  /** By label: its best witnesses, and what they claim for each task type that has asked. */
  readonly #cache = new Map<string, { witnesses: [TaskKey, Effects][]; claims: Map<TaskKey, Claim | undefined> }>();

  set(key: TaskKey, effects: readonly MachineEffect[]): void {
    for (const label of this.#byType.get(key)?.keys() ?? []) {
      const types = this.#byLabel.get(label)!;
      if (types.delete(key) && types.size === 0) this.#byLabel.delete(label);
      this.#cache.delete(label);
    }
    for (const { claims } of this.#cache.values()) claims.delete(key);
    if (effects.length === 0) return void this.#byType.delete(key);
    const byLabel = new Map(effects.map((effect) => [effect.label, effect]));
    this.#byType.set(key, byLabel);
    for (const label of byLabel.keys()) {
      this.#byLabel.set(label, (this.#byLabel.get(label) ?? new Map<TaskKey, Effects>()).set(key, byLabel));
      this.#cache.delete(label);
    }
  }

  correctionFor(key: TaskKey, machine: Machine | undefined): SpeedCorrection {
    const own = machine && this.#byType.get(key);
    if (!own) return NO_CORRECTION;
    const [provider = "", type = ""] = MACHINE_LEVELS.map((level) => machineLabel(level, machine));
    return isSettled(own.get(type)) ? NO_CORRECTION : this.#kindCorrection(key, own, provider, type);
  }

  /** The provider is placed first, on which there is more evidence, and then the machine type within it. */
  #kindCorrection(key: TaskKey, own: Effects, provider: string, type: string): SpeedCorrection {
    const [ofProvider, ofType] = [this.#claimFor(key, provider), this.#claimFor(key, type)];
    const applied = (own.get(type) ?? own.get(provider))?.applied ?? 0;
    if (!ofProvider) return corrected(ofType, own.get(type), applied);
    const atProvider = corrected(ofProvider, own.get(provider));
    if (!ofType) return own.has(type) ? NO_CORRECTION : atProvider;
    const within =
      ((ofType.slowness - ofProvider.slowness) * ofType.witnesses) / (ofType.witnesses + TYPE_PRIOR_WITNESSES);
    const slowness = (own.get(provider)?.applied ?? 0) + atProvider.shift + within;
    return corrected({ ...ofType, slowness }, own.get(type), applied);
  }

  #claimFor(key: TaskKey, label: string): Claim | undefined {
    const types = this.#byLabel.get(label);
    if (!types) return undefined;
    if (!this.#cache.has(label)) {
      // Ties go by name, so that the order in which models were published changes nothing.
      const witnesses = [...types]
        .filter(([, effects]) => effects.size > 1)
        .sort(([a, ofA], [b, ofB]) => ofA.get(label)!.error - ofB.get(label)!.error || (a < b ? -1 : 1))
        .slice(0, MAX_WITNESSES);
      this.#cache.set(label, { witnesses, claims: new Map() });
    }
    const { witnesses, claims } = this.#cache.get(label)!;
    if (!claims.has(key)) {
      const others = witnesses.flatMap(([other, effects]) => (other === key ? [] : effects));
      claims.set(key, claimOf(label, this.#byType.get(key)!, others));
    }
    return claims.get(key);
  }
}

function claimOf(label: string, own: Effects, witnesses: Effects[]): Claim | undefined {
  const level = label.slice(0, label.indexOf(":"));
  const others = [...own.values()].filter((effect) => effect.label !== label && effect.label.startsWith(level));
  const claims = witnesses.flatMap((witness) => {
    // Each task type measures from a zero of its own, so the two are lined up on the machines that both know. The better
    // they agree there, the more the witness counts.
    const gaps = others
      .map((ours) => ours.measured - (witness.get(ours.label)?.measured ?? NaN))
      .filter(Number.isFinite);
    if (gaps.length === 0) return [];
    const gap = mean(gaps);
    const disagreement = (sum(gaps.map((each) => (each - gap) ** 2)) + TASK_DEVIATION ** 2) / gaps.length;
    const { measured, error } = witness.get(label)!;
    return { slowness: measured + gap, error, weight: 1 / (disagreement + error ** 2) };
  });
  if (claims.length === 0) return undefined;
  const total = sum(claims.map(({ weight }) => weight));
  const slowness = sum(claims.map((claim) => claim.weight * claim.slowness)) / total;
  const scatter = sum(claims.map((claim) => claim.weight * (claim.slowness - slowness) ** 2)) / total;
  // Part of the scatter is the witnesses' own measuring error, and says nothing of how much task types differ.
  const noise = sum(claims.map((claim) => claim.weight * claim.error ** 2)) / total;
  return {
    slowness,
    variance: Math.max(scatter / 10, scatter - noise) + TASK_DEVIATION ** 2 / claims.length,
    witnesses: claims.length,
  };
}

const isSettled = (effect: MachineEffect | undefined) => effect !== undefined && effect.runs >= SETTLED_RUNS;

/** Weighs a claim against the task type's own runs on that machine, if it has any. */
function corrected(
  claim: Claim | undefined,
  own: MachineEffect | undefined,
  applied = own?.applied ?? 0,
): SpeedCorrection {
  if (!claim) return NO_CORRECTION;
  const gap = claim.slowness - applied;
  if (!own) return { shift: gap, doubt: claim.variance };
  // A claim that those runs plainly contradict is about some other kind of task, and loses its say.
  const variance = claim.variance + Math.max(0, gap ** 2 - CONTRADICTION ** 2 * (claim.variance + own.error ** 2));
  return { shift: (gap * own.error ** 2) / (own.error ** 2 + variance), doubt: 0 };
}
