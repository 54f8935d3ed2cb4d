import { isSucceeded, type TaskKey } from "@runcast/contract";
import { surpriseOf } from "../drift/evidence.ts";
import { changePointsWithAlarm, type Progress, trainingDue } from "../drift/policy.ts";
import { PARAMETERS } from "../parameters.ts";
import { killOf } from "../resources.ts";
import { type ModelSettings, usesContext } from "../settings.ts";
import type { FinishedDigest, TrainingReason, TrainingRequest } from "../state/journal.ts";
import { isLost, type Start } from "../state/running.ts";
import { isBackfill, isCensored, isStraggler, outlookWith, rollingRaeOf, type TaskState } from "../state/task-state.ts";
import { assess, type Case, expectationOf } from "./assessment.ts";

/** What is known about a finished run beyond its case. */
export interface Surroundings {
  /** Its own start, if that was reported. */
  start?: Start;
  /** All running tasks of its type. */
  running: Iterable<Start>;
  settings: ModelSettings;
}

/** Fills in how a finished run was predicted, and whether it makes training due. The task type's state is not changed. */
export function scoreRun(entry: FinishedDigest, given: Case, { start, running, settings }: Surroundings): void {
  const { task, model, beforeMs } = given;
  const { run, key } = entry;
  const { event } = run;
  const { samples, lessons, trainedAt, recent, drift } = task;
  const progress: Progress = { samples, lessons: lessons + 1, trainedAt, recent, drift, model: task.model };
  if (isSucceeded(event)) {
    if (task.samples > 0 && !isBackfill(task, run.finishedAtMs)) {
      if (isStraggler(task, beforeMs, event.durationSeconds)) run.isStraggler = true;
      // A model that was fitted while the run went on has had it as a lower bound, so only the start's word counts.
      const assessment = start ? undefined : assess(given);
      const said = assessment && expectationOf(given, assessment);
      run.predicted = (start ?? said)?.predicted;
      entry.expectation = said?.expectation;
      if (model && !run.isStraggler && !isCensored(task)) {
        const { seconds } = assessment?.answer ?? model.answer(event, given.context);
        entry.surprise = surpriseOf(seconds, model.summary.version, event.durationSeconds);
      }
    }
    const outlook = outlookWith(task, entry);
    run.rollingRae = rollingRaeOf(outlook.recent);
    progress.samples += 1;
    progress.recent = outlook.recent;
    progress.drift = { ...drift, evidence: outlook.evidence };
  } else if (!killOf(event)) return;

  const reason = trainingDue(progress, entry.isBacklog === true, settings);
  if (!reason) return;
  const due = { ...task, ...progress };
  if (entry.isBacklog) due.backlogSince ??= task.model ? run.ordinal : 1;
  const others = [...running].filter((other) => other !== start);
  entry.training = trainingRequest(key, reason, due, others, run.finishedAtMs, settings);
}

export function trainingRequest(
  key: TaskKey,
  reason: TrainingReason,
  task: TaskState,
  starts: Start[],
  nowMs: number,
  settings: ModelSettings,
): TrainingRequest {
  const running = (usesContext(settings, "running") ? starts : [])
    .map((start) => ({ start, elapsedSeconds: (nowMs - start.startedAtMs) / 1000 }))
    .filter(({ start, elapsedSeconds }) => {
      return elapsedSeconds > 0 && !isLost(start, nowMs) && !isStraggler(task, start.startedAtMs, elapsedSeconds);
    })
    .slice(-PARAMETERS.lowerBounds.maxRunning)
    .map(({ start: { event, context }, elapsedSeconds }) => ({ event, context, elapsedSeconds }));
  const changePointsMs = reason === "drift" ? changePointsWithAlarm(task.drift) : task.drift.changePointsMs;
  return { key, reason, changePointsMs, backlogSince: task.backlogSince, lateUpstream: task.lateUpstream, running };
}
