import { type TaskType, taskKey, taskTypeOf } from "@runcast/contract";
import {
  accuracyText,
  healthOf,
  type Overview,
  type RunningView,
  remarkOn,
  type TaskRow,
  type TaskView,
} from "@runcast/dashboard";
import { groupBy, type RunningTask, type TaskStatus } from "@runcast/model";
import { isOverdue } from "@runcast/planning";
import { needing } from "@runcast/service-kit";
import { heldTaskTypes, latestRuns, readModelRecord, readStatus, storedTaskTypes } from "@runcast/store";
import type { View } from "../view.ts";
import { knownKey } from "./task-types.ts";

const CHARTED_RUNS = 200;
const LISTED_RUNNING = 200;

export async function overviewOf(view: View): Promise<Omit<Overview, "runs" | "tokenFolder">> {
  const { store } = view;
  const [status, keys, held] = await needing(
    "Redis",
    Promise.all([readStatus(store), storedTaskTypes(store), heldTaskTypes(store)]),
  );
  const nowMs = Date.now();
  const running = view.knowledge.running(nowMs);
  const runningByType = groupBy(running, taskKey);
  const statuses = keys.map((key) => view.knowledge.task(key, nowMs));
  const known = statuses.filter((status) => status !== undefined);
  const tasks = keys.map((key, at) =>
    rowOf(statuses[at] ?? taskTypeOf(key), runningByType.get(key) ?? [], held.has(key), nowMs),
  );
  const { accepted, rejected } = status.events;
  return {
    nowMs,
    accuracyText: accuracyText(known),
    events: { accepted, rejected, waiting: status.consumerLag + status.foldLag },
    lastEventAtMs: status.lastEventAt ? Date.parse(status.lastEventAt) : undefined,
    tasks,
    running: runningViewOf(running, nowMs),
    rejects: status.rejectGroups,
    gaps: status.gaps,
  };
}

export async function taskViewOf(view: View, type: TaskType): Promise<TaskView> {
  const { store } = view;
  const key = await knownKey(store, type);
  const [runs, { kept: _kept, ...record }] = await needing(
    "Redis",
    Promise.all([latestRuns(store, key, "succeeded", CHARTED_RUNS), readModelRecord(store, key)]),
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
    runs: runs.map(({ event, ordinal, finishedAtMs, predicted }) => {
      return { id: event.id, seconds: event.durationSeconds!, ordinal, finishedAtMs, predicted };
    }),
    changePointsMs: status?.changePointsMs ?? [],
    drifting: status?.drifting,
    drift: status?.drift,
    summary: status?.model,
    record,
    example: { run, subject, version, inputs, limits, machine, subjects },
    runningTasks: runningViewOf(running, nowMs),
  };
}

function rowOf(
  status: TaskType & Partial<TaskStatus>,
  started: RunningTask[],
  isHeld: boolean,
  nowMs: number,
): TaskRow {
  const { workflow, task, samples = 0, accuracy, model, lastFinishedAtMs } = status;
  const running = started.filter(({ isLost }) => !isLost);
  const health = healthOf({ ...status, isHeld, isOverdue: running.some((each) => isOverdue(each, nowMs)) });
  return {
    workflow,
    task,
    health,
    remark: remarkOn(status, health),
    samples,
    accuracy,
    model: model && { version: model.version, learner: model.learner },
    running: running.length,
    lastFinishedAtMs,
  };
}

function runningViewOf(started: RunningTask[], nowMs: number): RunningView {
  const progress = ({ startedAtMs, predicted }: RunningTask) =>
    predicted ? (nowMs - startedAtMs) / (predicted.p95 || Number.EPSILON) : 0;
  const running = started.filter(({ isLost }) => !isLost);
  const lost = started.filter(({ isLost }) => isLost);
  // Each kind has its own room, so that neither can hide the other.
  const furthest = [running, lost].flatMap((tasks) =>
    tasks.toSorted((a, b) => progress(b) - progress(a)).slice(0, LISTED_RUNNING),
  );
  return {
    count: running.length,
    overdue: running.filter((task) => isOverdue(task, nowMs)).length,
    lost: lost.length,
    rows: furthest.map((each) => {
      const { startedAtMs, ...task } = each;
      return { ...task, elapsedSeconds: (nowMs - startedAtMs) / 1000, isOverdue: isOverdue(each, nowMs) };
    }),
  };
}
