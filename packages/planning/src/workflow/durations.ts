import type { Random } from "@runcast/learners";
import { clamp, type Distribution, sum } from "@runcast/model";

/** Durations are tabulated against a normal score. Beyond it, one run in 1,400, no history says what happens. */
const MAX_SCORE = 3.2;
const POINTS = 65;
const SCORE_STEP = (2 * MAX_SCORE) / (POINTS - 1);
const LEVELS = Array.from({ length: POINTS }, (_, point) => normalChanceBelow(point * SCORE_STEP - MAX_SCORE));

/** Of the error that tasks of one type share, this part is shared by the whole run, as with a slow file system. */
const WHOLE_RUN_SHARE = 1 / 3;

/**
 * Draws every task's time left at once. Errors are tied by a Gaussian copula: each task keeps its own distribution,
 * but a model that is too hopeful about one task of a type is likely to be so about the others.
 */
export class Durations {
  readonly #table: Float64Array;
  readonly #typeOf: Int32Array;
  readonly #typeNumbers = new Map<string, number>();

  constructor(count: number) {
    this.#table = new Float64Array(count * POINTS);
    this.#typeOf = new Int32Array(count);
  }

  set(at: number, type: string, secondsLeft: Distribution): void {
    if (!this.#typeNumbers.has(type)) this.#typeNumbers.set(type, this.#typeNumbers.size);
    this.#typeOf[at] = this.#typeNumbers.get(type)!;
    this.#table.set(
      LEVELS.map((level) => secondsLeft.quantile(level)),
      at * POINTS,
    );
  }

  median(at: number): number {
    return this.#table[at * POINTS + (POINTS - 1) / 2]!;
  }

  draw(into: Float64Array, correlation: number, random: Random): void {
    const table = this.#table;
    const ofRun = Math.sqrt(correlation * WHOLE_RUN_SHARE) * normal(random);
    const typeWeight = Math.sqrt(correlation * (1 - WHOLE_RUN_SHARE));
    const shared = new Float64Array(this.#typeNumbers.size).map(() => ofRun + typeWeight * normal(random));
    const ownWeight = Math.sqrt(1 - correlation);
    for (let at = 0; at < into.length; at++) {
      const score = shared[this.#typeOf[at]!]! + ownWeight * normal(random);
      const position = clamp((score + MAX_SCORE) / SCORE_STEP, 0, POINTS - 1);
      const point = Math.min(Math.floor(position), POINTS - 2);
      const below = table[at * POINTS + point]!;
      into[at] = below + (position - point) * (table[at * POINTS + point + 1]! - below);
    }
  }
}

/** Box and Muller's transform. */
function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** By the midpoint rule, which is ample for a table made once. */
function normalChanceBelow(score: number): number {
  const strips = 500;
  const width = score / strips;
  const heights = Array.from({ length: strips }, (_, strip) => Math.exp(-(((strip + 0.5) * width) ** 2) / 2));
  return 0.5 + (sum(heights) * width) / Math.sqrt(2 * Math.PI);
}
