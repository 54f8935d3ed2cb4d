import { isSucceeded } from "@runcast/contract";
import { newRuleRecord } from "../candidates/rules.ts";
import { PARAMETERS } from "../parameters.ts";
import { startOf } from "../state/event-time.ts";
import { AGELESS_MS, type Backtest, type FinishedDigest, type Run } from "../state/journal.ts";
import { RunningTasks } from "../state/running.ts";
import { adoptModel, learnRun, newTaskState } from "../state/task-state.ts";
import { fitChallenger } from "../training/challenger.ts";
import type { TrainingJob } from "../training/job.ts";
import type { TaskModel } from "../training/task-model.ts";
import { assess, type Case, expectationOf } from "./assessment.ts";
import { scoreRun } from "./scoring.ts";

/** How a backtest predicted one run. It takes the place of what the stored run says. */
export type Rescored = Pick<Run, "ordinal" | "predicted" | "rollingRae">;

/**
 * Scores the end of a task type's history as `replay` would: each run is predicted at its start, with its frozen
 * context, by models that are fitted as the policy calls for them.
 */
export function backtest(job: TrainingJob): { backtest: Backtest; rescored: Rescored[] } {
  const { settings, request } = job;
  const { key, backlogSince = 1 } = request;
  const history = job.runs.toSorted((a, b) => a.finishedAtMs - b.finishedAtMs || a.ordinal - b.ordinal);
  // Runs without an age have no drift to find, so it is enough to fill the window of the rolling RAE.
  const count = history.at(-1)?.finishedAtMs === AGELESS_MS ? settings.driftWindow : PARAMETERS.training.backtestRuns;
  const tail = history.slice(-count);
  const hasNews = tail.some(({ ordinal }) => ordinal >= backlogSince);
  const known = hasNews ? history.slice(0, history.length - tail.length) : [];

  const renumbered = numberedInOrderOf(history);
  const task = newTaskState();
  const running = new RunningTasks();
  const rescored: Rescored[] = [];
  let model: TaskModel | undefined;
  const train = (training: TrainingJob["request"]) => {
    const version = (model?.summary.version ?? 0) - 1;
    const runs = known.map(renumbered);
    model = fitChallenger({ request: training, runs, serving: model, version, settings }).model ?? model;
    if (model?.summary.version === version) adoptModel(task, model.summary);
  };
  for (const run of known) learnRun(task, { run, receivedAtMs: run.finishedAtMs, settings });
  // Runs that are no longer retained still count, so that the drift policy's counts are the fold's.
  task.samples +=
    Math.max(0, ...tail.map(({ ordinal }) => ordinal)) - history.filter(({ event }) => isSucceeded(event)).length;
  task.trainedAt = task.lessons;
  train({
    key,
    reason: "growth",
    changePointsMs: request.changePointsMs.filter((atMs) => atMs < tail[0]!.finishedAtMs),
  });

  for (const { run, startedAtMs } of hasNews ? stepsOf(tail) : []) {
    const { event, context, ordinal, finishedAtMs } = run;
    const given: Case = {
      spec: event,
      context,
      beforeMs: startOf(run) ?? Infinity,
      task,
      model,
      speeds: { shift: 0, doubt: 0 },
      workflowRules: newRuleRecord(),
    };
    if (startedAtMs !== undefined) {
      running.start({ event, context, startedAtMs, ...(task.samples > 0 && expectationOf(given, assess(given))) });
      continue;
    }
    const start = running.end(event.id);
    const entry: FinishedDigest = {
      kind: "finished",
      key,
      run: { event, context, ordinal, finishedAtMs },
      receivedAtMs: finishedAtMs,
      settings,
    };
    scoreRun(entry, given, { start, running: running.all(), settings });
    learnRun(task, entry, entry.expectation ?? start?.expectation);
    known.push(entry.run);
    if (isSucceeded(event))
      rescored.push({ ordinal, predicted: entry.run.predicted, rollingRae: entry.run.rollingRae });
    if (entry.training && run !== tail.at(-1)) train(entry.training);
  }

  const { drift, rules, logWidening } = task;
  const recent = task.recent.map(({ usage: _usage, ...run }) => run);
  return { backtest: { sinceMs: tail[0]?.finishedAtMs ?? 0, recent, drift, rules, logWidening }, rescored };
}

/** A model tells new runs by their ordinals, which follow their arrival. A backfill arrived last, but is replayed first. */
function numberedInOrderOf(history: Run[]): (run: Run) => Run {
  const given = history.filter(({ event }) => isSucceeded(event)).map(({ ordinal }) => ordinal);
  const inOrder = new Map(given.toSorted((a, b) => a - b).map((ordinal, index) => [given[index], ordinal]));
  return (run) => ({ ...run, ordinal: inOrder.get(run.ordinal) ?? run.ordinal });
}

/** Each run's start, where it has one, and its end. A task knows only what finished strictly before it started. */
function stepsOf(runs: Run[]): { run: Run; startedAtMs?: number }[] {
  const starts = runs
    .map((run) => ({ run, startedAtMs: startOf(run) }))
    .filter((step) => step.startedAtMs !== undefined);
  const timeOf = ({ run, startedAtMs }: { run: Run; startedAtMs?: number }) => startedAtMs ?? run.finishedAtMs;
  return [...starts, ...runs.map((run) => ({ run }))].sort((a, b) => timeOf(a) - timeOf(b));
}
