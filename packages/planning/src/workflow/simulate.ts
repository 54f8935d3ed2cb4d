import type { Quantiles } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { clamp, quantilesOf, rounded, sortedQuantile, sum } from "@runcast/model";
import type { Work } from "../work.ts";
import type { Durations } from "./durations.ts";
import { EndTimes } from "./end-times.ts";

const EDGES_PER_TASK_OF_WORK = 20;
/** The same question gets the same answer. */
const SEED = 1;

/** A task that is not finished, as a scheduler sees it. */
export interface Job {
  /** Positions in the list of jobs. */
  parents: number[];
  /** The slots that it takes. A job that takes none does not stand in line. */
  width: number;
  /** Between taking its slots and starting. */
  waitSeconds: number;
  isRunning: boolean;
}

/** Plays a workflow as engines do: tasks take slots in the order in which they became ready. */
export class Scheduler {
  readonly jobs: Job[];
  readonly #slots: number;
  readonly #widths: Float64Array;
  readonly #waits: Float64Array;
  readonly #children: number[][];
  readonly #parentCounts: Int32Array;
  readonly #readyNow: number[];
  readonly #line: Int32Array;
  readonly #ends: EndTimes;

  constructor(jobs: Job[], slots: number) {
    this.jobs = jobs;
    this.#slots = slots;
    this.#widths = Float64Array.from(jobs, ({ width }) => width);
    this.#waits = Float64Array.from(jobs, ({ waitSeconds }) => waitSeconds);
    this.#children = jobs.map(() => []);
    for (const [at, { parents }] of jobs.entries()) for (const parent of parents) this.#children[parent]!.push(at);
    this.#parentCounts = Int32Array.from(jobs, ({ parents }) => parents.length);
    this.#readyNow = [...jobs.keys()].filter((at) => this.#parentCounts[at] === 0);
    this.#line = new Int32Array(jobs.length);
    this.#ends = new EndTimes(jobs.length);
  }

  /** The seconds until the last job ends. */
  play(secondsLeft: ArrayLike<number>): number {
    const [widths, waits, line, ends] = [this.#widths, this.#waits, this.#line, this.#ends];
    const awaited = this.#parentCounts.slice();
    let [head, tail, free, now] = [0, 0, this.#slots, 0];
    const start = (job: number) => {
      free -= widths[job]!;
      ends.add(job, now + waits[job]! + secondsLeft[job]!);
    };
    for (const job of this.#readyNow) {
      if (this.jobs[job]!.isRunning || widths[job] === 0) start(job);
      else line[tail++] = job;
    }
    for (;;) {
      // A job that is wider than all the slots gets them to itself.
      while (head < tail && (widths[line[head]!]! <= free || ends.size === 0)) start(line[head++]!);
      if (ends.size === 0) return now;
      const done = ends.takeFirst();
      now = ends.endOf(done);
      free += widths[done]!;
      for (const child of this.#children[done]!) {
        if (--awaited[child]! > 0) continue;
        if (widths[child] === 0) start(child);
        else line[tail++] = child;
      }
    }
  }

  /** In the latest play. */
  endOf(job: number): number {
    return this.#ends.endOf(job);
  }
}

export function trialsFor(jobs: Job[], budget: { tasks: number; minTrials: number; maxTrials: number }): number {
  const work = jobs.length + sum(jobs.map(({ parents }) => parents.length)) / EDGES_PER_TASK_OF_WORK;
  return Math.round(clamp(budget.tasks / work, budget.minTrials, budget.maxTrials));
}

/** The seconds to the finish in each trial, in ascending order. */
export function* simulate(
  scheduler: Scheduler,
  durations: Durations,
  { correlation, trials, onDraw }: { correlation: number; trials: number; onDraw?: (drawn: Float64Array) => void },
): Work<Float64Array> {
  const random = seededRandom(SEED);
  const drawn = new Float64Array(scheduler.jobs.length);
  const seconds = new Float64Array(trials);
  for (let trial = 0; trial < trials; trial++) {
    yield;
    durations.draw(drawn, correlation, random);
    seconds[trial] = scheduler.play(drawn);
    onDraw?.(drawn);
  }
  return seconds.sort();
}

export function quantilesAmong(sorted: Float64Array): Quantiles {
  return quantilesOf({ quantile: (level) => sortedQuantile(sorted, level) });
}

export function shareWithin(values: Float64Array, bound: number): number {
  return rounded(values.filter((value) => rounded(value) <= bound).length / values.length);
}
