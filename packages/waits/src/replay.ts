import type { TaskEvent, Wait } from "@runcast/contract";
import { groupBy } from "@runcast/model";
import { type Job, jobFrom, keyOf, reportOf, STEP, showsWait, stepsOf } from "./job.ts";
import { Queues } from "./queues.ts";
import { fitWaitModel, isTrainingDue } from "./training.ts";

/** Drives the queues through a history on the events' own clock. Training takes no time. */
export class WaitLoop {
  readonly queues = new Queues();
  /** Events that say when they were submitted, but show no wait. */
  readonly leftOut: TaskEvent[] = [];
  readonly #steps: ReturnType<typeof stepsOf>;
  #next = 0;

  constructor(events: Iterable<TaskEvent>) {
    const history = Array.from(events, (event) => ({ ...event, imported: true }));
    const jobs: Job[] = [];
    for (const own of groupBy(history, keyOf).values()) {
      if (own.some(showsWait)) jobs.push(jobFrom(own.map((event) => reportOf(event, Infinity))));
      else this.leftOut.push(...own.filter(({ submittedAt }) => submittedAt !== undefined).slice(0, 1));
    }
    this.#steps = stepsOf(jobs);
  }

  /** Takes in all that happened before then. */
  advanceTo(atMs: number, onQueued?: (job: Job) => void): void {
    const { queues } = this;
    for (let step; (step = this.#steps[this.#next]) && step.atMs < atMs; this.#next++) {
      const { job } = step;
      queues.set(job);
      if (job.step === STEP.queued) onQueued?.(job);
      const cluster = queues.clusters.get(job.cluster)!;
      if (isTrainingDue(cluster, queues.models.get(job.cluster))) queues.models.set(job.cluster, fitWaitModel(cluster));
    }
  }
}

/** Asks for the wait of each event that has a `submittedAt`, as of that time. */
export function replayWaits(events: Iterable<TaskEvent>, onAnswer: (answer: Wait) => void): void {
  const loop = new WaitLoop(events);
  for (const { id, submittedAt } of loop.leftOut) onAnswer({ id, waitSeconds: null, basis: "none", at: submittedAt! });
  loop.advanceTo(Infinity, ({ workflow, id, queuedAtMs }) =>
    onAnswer(loop.queues.answer({ workflow, id }, queuedAtMs)),
  );
}
