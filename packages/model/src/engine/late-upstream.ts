import { isSucceeded, taskKey } from "@runcast/contract";
import { WorkflowContext } from "../context/context.ts";
import { MAX_UPSTREAM_TASKS, tasksAfter } from "../context/upstream.ts";
import { startOf } from "../features/event-time.ts";
import type { TrainingJob } from "../learner/job.ts";
import type { FinishedDigest } from "../state/journal.ts";
import type { Sources } from "./forecast.ts";
import { trainingRequest } from "./retraining.ts";

// A run's context is frozen when the run is learned. If its upstream task comes in a later import, the fold notes that,
// and the trainer fills the gap from that task's history.

/** For an imported run that is older than others of its workflow. */
export function noteLateUpstream(entry: FinishedDigest, { workflow, settings }: Sources): void {
  const { event, finishedAtMs, ordinal } = entry.run;
  const bySubject = tasksAfter(workflow.context.timelines, event, finishedAtMs);
  // Which task a missing parent belongs to is unknown, so any new task type may be it.
  const byParents = ordinal > 1 ? [] : [...workflow.tasks].flatMap(([name, task]) => (task.lacksParents ? name : []));
  for (const name of new Set([...bySubject, ...byParents])) {
    const task = workflow.tasks.get(name);
    const known = task?.lateUpstream ?? [];
    if (!task || name === event.task || known.includes(event.task) || known.length >= MAX_UPSTREAM_TASKS) continue;
    const due = { ...task, lateUpstream: [...known, event.task] };
    const key = taskKey({ workflow: event.workflow, task: name });
    (entry.lateFor ??= []).push(name);
    (entry.downstreamTraining ??= []).push(trainingRequest(key, "backlog", due, [], finishedAtMs, settings));
  }
}

export function withLateUpstream(job: TrainingJob): TrainingJob {
  if (!job.upstreamRuns?.length) return job;
  const upstream = new WorkflowContext();
  upstream.timelines.sweepAt = Infinity;
  for (const { event, finishedAtMs } of job.upstreamRuns) {
    if (isSucceeded(event)) upstream.add(event, { atMs: finishedAtMs, keptUnder: event.task, earlierRuns: 1 });
  }
  const runs = job.runs.map((run) => {
    const view = { beforeMs: startOf(run) ?? Infinity, isTimed: false };
    return { ...run, context: { ...upstream.of(run.event, view, job.settings), ...run.context } };
  });
  return { ...job, runs };
}
