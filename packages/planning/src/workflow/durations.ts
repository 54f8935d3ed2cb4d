import type { Random } from "@runcast/learners";
import { clamp, type Distribution } from "@runcast/model";
import { probit } from "simple-statistics";

/** Durations are tabulated against a normal score. Beyond it, one run in 1,400, no history says what happens. */
const MAX_SCORE = 3.2;
const POINTS = 65;
const SCORE_STEP = (2 * MAX_SCORE) / (POINTS - 1);
const SCORE_COUNT = 2 ** 14;
/** Equally likely normal scores. A draw picks one, and their ranks give the levels at which to tabulate. */
const SCORES = Float64Array.from({ length: SCORE_COUNT }, (_, rank) => probit((rank + 0.5) / SCORE_COUNT));
const LEVELS = Array.from({ length: POINTS }, (_, point) => {
  const score = point * SCORE_STEP - MAX_SCORE;
  return SCORES.findIndex((other) => other > score) / SCORES.length;
});

/** Independent errors would average out, and promise a large workflow's finish to the minute. */
export const DEFAULT_CORRELATION = 0.3;
/** Of the error that tasks of one type share, this part is shared by the whole run, as with a slow file system. */
const WHOLE_RUN_SHARE = 1 / 3;
/** Some of a task's error is always its own. */
const MAX_DAY_SHARE = 0.9;

/** On the log scale: how uncertain a task's duration is, and how much whole runs of its workflow have differed. */
export interface Deviations {
  task: number;
  run: number;
}

/**
 * Draws every task's time left at once. Errors are tied by a Gaussian copula: each task keeps its own distribution,
 * but a model that is too hopeful about one task of a type is likely to be so about the others, and likewise about
 * the other tasks on the same data. As far as past runs had good and bad days, all tasks share those too.
 */
export class Durations {
  readonly #table: Float64Array;
  readonly #typeOf: Int32Array;
  readonly #typeNumbers = new Map<string, number>();
  readonly #strandOf: Int32Array;
  /** For each task, the weights of the run's good or bad day and of all its other errors. Their squares add up to 1. */
  readonly #dayWeights: Float64Array;
  readonly #otherWeights: Float64Array;
  /** The part of the day's deviation that a task's own interval is too narrow to hold, and that is added to it. */
  readonly #dayExcess: Float64Array;

  /** `strandOf` gives each task the position of the first task that works on the same data. */
  constructor(strandOf: Int32Array) {
    this.#table = new Float64Array(strandOf.length * POINTS);
    this.#typeOf = new Int32Array(strandOf.length);
    this.#strandOf = strandOf;
    this.#dayWeights = new Float64Array(strandOf.length);
    this.#otherWeights = new Float64Array(strandOf.length);
    this.#dayExcess = new Float64Array(strandOf.length);
  }

  set(at: number, type: string, secondsLeft: Distribution, deviations: Deviations): void {
    const dayShare = Math.min(MAX_DAY_SHARE, (deviations.run / deviations.task) ** 2 || 0);
    this.#dayWeights[at] = Math.sqrt(dayShare);
    this.#otherWeights[at] = Math.sqrt(1 - dayShare);
    this.#dayExcess[at] = dayShare < MAX_DAY_SHARE ? 0 : deviations.run - Math.sqrt(dayShare) * deviations.task;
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
    // Of the variance that is left, the same share again goes with the data.
    const strandWeight = Math.sqrt((1 - correlation) * correlation);
    const ofStrand = new Float64Array(into.length);
    for (let at = 0; at < into.length; at++) ofStrand[at] = strandWeight * normal(random);
    const ownWeight = 1 - correlation;
    const day = normal(random);
    for (let at = 0; at < into.length; at++) {
      const other = shared[this.#typeOf[at]!]! + ofStrand[this.#strandOf[at]!]! + ownWeight * normal(random);
      const score = this.#dayWeights[at]! * day + this.#otherWeights[at]! * other;
      const position = clamp((score + MAX_SCORE) / SCORE_STEP, 0, POINTS - 1);
      const point = Math.min(Math.floor(position), POINTS - 2);
      const below = table[at * POINTS + point]!;
      const seconds = below + (position - point) * (table[at * POINTS + point + 1]! - below);
      const excess = this.#dayExcess[at]!;
      into[at] = excess === 0 ? seconds : seconds * Math.exp(excess * day);
    }
  }
}

function normal(random: Random): number {
  return SCORES[Math.floor(random() * SCORES.length)]!;
}
