import { type TaskType, taskKey, taskTypeOf } from "@runcast/contract";
import type { Health, Overview, RunningView, TaskRow, TaskView } from "@runcast/dashboard";
import { groupBy, type RunningTask, type TaskStatus } from "@runcast/model";
import { isOverdue } from "@runcast/planning";
import { needing } from "@runcast/service-kit";
import { heldTaskTypes, latestRuns, readModelRecord, readStatus, storedTaskTypes } from "@runcast/store";
import type { View } from "../view.ts";
import { knownKey } from "./task-types.ts";

const CHARTED_RUNS = 200;
const LISTED_RUNNING = 200;
const WORST_FIRST: Health[] = ["drifting", "overdue", "held", "learning", "steady"];

export async function overviewOf(view: View): Promise<Overview> {
  const { redis } = view;
  const [status, keys, held] = await needing(
    "Redis",
    Promise.all([readStatus(redis), storedTaskTypes(redis), heldTaskTypes(redis)]),
  );
  const nowMs = Date.now();
  const running = view.knowledge.running(nowMs);
  const runningByType = groupBy(running, taskKey);
  const tasks = keys.map((key) =>
    rowOf(view.knowledge.task(key, nowMs) ?? taskTypeOf(key), runningByType.get(key) ?? [], held.has(key), nowMs),
  );
  const { accepted, rejected } = status.events;
  return {
    nowMs,
    events: { accepted, rejected, waiting: status.consumerLag + status.foldLag },
    lastEventAtMs: status.lastEventAt ? Date.parse(status.lastEventAt) : undefined,
    tasks,
    running: runningViewOf(running, nowMs),
    rejects: status.rejectGroups,
    gaps: status.gaps,
  };
}

export async function taskViewOf(view: View, type: TaskType): Promise<TaskView> {
  const { redis } = view;
  const key = await knownKey(redis, type);
  const [runs, { kept: _kept, ...record }] = await needing(
    "Redis",
    Promise.all([latestRuns(redis, key, "succeeded", CHARTED_RUNS), readModelRecord(redis, key)]),
  );
  const nowMs = Date.now();
  const status = view.knowledge.task(key, nowMs);
  const running = view.knowledge
    .running(nowMs)
    .filter(({ workflow, task }) => workflow === type.workflow && task === type.task);
  const { run, subject, version, inputs, limits, machine } = runs.at(-1)?.event ?? {};
  const subjects = [...new Set(runs.flatMap(({ event }) => event.subject ?? []))].sort();
  return {
    ...rowOf(status ?? type, running, record.held, nowMs),
    nowMs,
    runs: runs.map(({ event, ordinal, finishedAtMs, predicted, rollingRae }) => {
      return { id: event.id, seconds: event.durationSeconds!, ordinal, finishedAtMs, predicted, rollingRae };
    }),
    changePointsMs: status?.changePointsMs ?? [],
    summary: status?.model,
    record,
    limits: status?.limits,
    example: { run, subject, version, inputs, limits, machine, subjects },
    runningTasks: runningViewOf(running, nowMs),
  };
}

function rowOf(status: TaskType & Partial<TaskStatus>, running: RunningTask[], held: boolean, nowMs: number): TaskRow {
  const { workflow, task, samples = 0, rollingRae, model, drifting, lastFinishedAtMs } = status;
  const overdue = running.filter((each) => isOverdue(each, nowMs)).length;
  const holds = { drifting, overdue: overdue > 0, held, learning: !model, steady: true };
  return {
    workflow,
    task,
    health: WORST_FIRST.find((health) => holds[health])!,
    samples,
    rollingRae,
    model: model && { version: model.version, learner: model.learner },
    running: running.length,
    overdue,
    lastFinishedAtMs,
  };
}

function runningViewOf(running: RunningTask[], nowMs: number): RunningView {
  const progress = ({ startedAtMs, predicted }: RunningTask) =>
    predicted ? (nowMs - startedAtMs) / (predicted.p95 || Number.EPSILON) : 0;
  const furthest = running.toSorted((a, b) => progress(b) - progress(a)).slice(0, LISTED_RUNNING);
  return {
    count: running.length,
    overdue: running.filter((task) => isOverdue(task, nowMs)).length,
    rows: furthest.map((each) => {
      const { startedAtMs, ...task } = each;
      return { ...task, elapsedSeconds: (nowMs - startedAtMs) / 1000, overdue: isOverdue(each, nowMs) };
    }),
  };
}
