import type { TaskEvent, Wait } from "@runcast/contract";
import { groupBy } from "@runcast/model";
import { type Job, jobFrom, keyOf, reportOf, STEP, showsWait, stepsOf } from "./job.ts";
import { Queues } from "./queues.ts";
import { fitWaitModel, isTrainingDue } from "./training.ts";

/** Asks for each job's wait at its submission, on the events' own clock. Training takes no time. */
export function replayWaits(events: Iterable<TaskEvent>, onAnswer: (answer: Wait) => void): void {
  const history = [...events].map((event) => ({ ...event, imported: true }));
  const queues = new Queues();
  const jobs: Job[] = [];
  for (const own of groupBy(history, keyOf).values()) {
    const submission = own.find(({ submittedAt }) => submittedAt !== undefined);
    if (own.some(showsWait)) jobs.push(jobFrom(own.map((event) => reportOf(event, Infinity))));
    else if (submission) onAnswer(queues.answer(submission, Date.parse(submission.submittedAt!)));
  }
  for (const { atMs, job } of stepsOf(jobs)) {
    queues.set(job);
    if (job.step === STEP.queued) onAnswer(queues.answer({ workflow: job.workflow, id: job.id }, atMs));
    const cluster = queues.clusters.get(job.cluster)!;
    if (isTrainingDue(cluster, queues.models.get(job.cluster))) queues.models.set(job.cluster, fitWaitModel(cluster));
  }
}
