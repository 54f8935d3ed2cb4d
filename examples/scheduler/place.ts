import { mean } from "@runcast/model";
import type { Job, Run } from "./workload.ts";

/** What a scheduler believes that a job would take on the machine of `run`. */
export type Belief = (run: Run) => number;

/** The chosen run of each job, in an order in which they can start. */
export type Plan = { job: Job; run: Run }[];

/**
 * HEFT without insertion (Topcuoglu et al. 2002): the job with the most work still behind it goes first, to the machine
 * on which it would end soonest. A tie goes to the machine listed first.
 */
export function place(jobs: Job[], machines: string[], belief: Belief): Plan {
  const ranks = new Map<Job, number>();
  for (const job of jobs.toReversed()) {
    const rank = (ranks.get(job) ?? 0) + mean([...job.runs.values()].map(belief));
    ranks.set(job, rank);
    if (job.parent) ranks.set(job.parent, rank);
  }
  const timetable = new Timetable(belief);
  return jobs
    .toSorted((a, b) => ranks.get(b)! - ranks.get(a)!)
    .map((job) => {
      const choices = machines.flatMap((machine) => job.runs.get(machine) ?? []);
      const run = choices.reduce((best, other) =>
        timetable.endOf(job, other) < timetable.endOf(job, best) ? other : best,
      );
      timetable.book(job, run);
      return { job, run };
    });
}

/** Carries a plan out with the durations that the runs really had. */
export function makespanOf(plan: Plan): number {
  const timetable = new Timetable((run) => run.durationSeconds);
  return plan.reduce((latest, { job, run }) => Math.max(latest, timetable.book(job, run)), 0);
}

/** Each machine runs one job at a time. */
class Timetable {
  readonly #secondsOf: Belief;
  readonly #freeAt = new Map<string, number>();
  readonly #ends = new Map<Job | undefined, number>();

  constructor(secondsOf: Belief) {
    this.#secondsOf = secondsOf;
  }

  endOf(job: Job, run: Run): number {
    return Math.max(this.#ends.get(job.parent) ?? 0, this.#freeAt.get(run.machine.type) ?? 0) + this.#secondsOf(run);
  }

  book(job: Job, run: Run): number {
    const end = this.endOf(job, run);
    this.#ends.set(job, end);
    this.#freeAt.set(run.machine.type, end);
    return end;
  }
}
