import { type TaskKey, type TaskType, taskKey, taskTypeOf } from "@runcast/contract";
import {
  accuracyText,
  healthOf,
  type Overview,
  type RunningCounts,
  type RunningView,
  remarkOn,
  type TaskRow,
  type TaskView,
} from "@runcast/dashboard";
import { groupBy, type RunningTask, type TaskStatus } from "@runcast/model";
import { highest, isOverdue } from "@runcast/planning";
import { needing } from "@runcast/service-kit";
import {
  backloggedTaskTypes,
  heldTaskTypes,
  latestRuns,
  readGuardRails,
  readModelRecord,
  readStatus,
  storedTaskTypes,
} from "@runcast/store";
import type { View } from "../view.ts";
import { knownKey } from "./task-types.ts";

const CHARTED_RUNS = 200;
const RUNNING_PAGE_ROWS = 100;
const LISTED_LOST_WORKFLOWS = 10;

export async function overviewOf(
  view: View,
  giveWay: () => Promise<void>,
): Promise<Omit<Overview, "runs" | "tokenFolder">> {
  const { store } = view;
  const [status, keys, held, backlogged, guardRails] = await needing(
    "Redis",
    Promise.all([
      readStatus(store),
      storedTaskTypes(store),
      heldTaskTypes(store),
      backloggedTaskTypes(store),
      readGuardRails(store),
    ]),
  );
  const nowMs = Date.now();
  const running = view.knowledge.running(nowMs);
  await giveWay();
  const runningByType = byTaskType(running);
  await giveWay();
  const statuses = keys.map((key) => view.knowledge.task(key, nowMs));
  const known = statuses.filter((status) => status !== undefined);
  const tasks = keys.map((key, at) =>
    rowOf(
      statuses[at] ?? taskTypeOf(key),
      runningByType.get(key) ?? [],
      { isHeld: held.has(key), isProvisional: backlogged.has(key) },
      nowMs,
    ),
  );
  const { accepted, rejected } = status.events;
  return {
    nowMs,
    accuracyText: accuracyText(known),
    guardRails,
    events: { accepted, rejected, waiting: status.consumerLag + status.foldLag },
    lastEventAtMs: status.lastEventAt ? Date.parse(status.lastEventAt) : undefined,
    tasks,
    running: countsOf(running, nowMs),
    rejects: status.rejectGroups,
    gaps: status.gaps,
  };
}

export async function taskViewOf(view: View, type: TaskType): Promise<TaskView> {
  const { store } = view;
  // A task type's first run has nothing stored until it ends.
  const { queued, running: started } = view.knowledge.of(type.workflow).underWay(type.workflow);
  const isUnderWay = [...queued, ...started].some(({ event }) => event.task === type.task);
  const key = isUnderWay ? taskKey(type) : await knownKey(store, type);
  const [runs, { kept: _kept, ...record }, backlogged] = await needing(
    "Redis",
    Promise.all([
      latestRuns(store, key, "succeeded", CHARTED_RUNS),
      readModelRecord(store, key),
      backloggedTaskTypes(store),
    ]),
  );
  const nowMs = Date.now();
  const status = view.knowledge.task(key, nowMs);
  const { run, subject, parents, version, inputs, limits, machine } = runs.at(-1)?.event ?? {};
  const subjects = [...new Set(runs.flatMap(({ event }) => event.subject ?? []))].sort();
  return {
    ...rowOf(
      status ?? type,
      runningOf(view, type, nowMs),
      { isHeld: record.held, isProvisional: backlogged.has(key) },
      nowMs,
    ),
    nowMs,
    runs: runs.map(({ event, ordinal, finishedAtMs, predicted }) => {
      return { id: event.id, seconds: event.durationSeconds!, ordinal, finishedAtMs, predicted };
    }),
    changePointsMs: status?.changePointsMs ?? [],
    drifting: status?.drifting,
    drift: status?.drift,
    summary: status?.model,
    record,
    example: { run, subject, parents, version, inputs, limits, machine, subjects },
  };
}

function rowOf(
  status: TaskType & Partial<TaskStatus>,
  started: RunningTask[],
  { isHeld, isProvisional }: { isHeld: boolean; isProvisional: boolean },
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
    isProvisional,
    lastFinishedAtMs,
  };
}

/** Grouped by the two names in turn, since making a key for each task would take most of the overview's time. */
function byTaskType(tasks: RunningTask[]): Map<TaskKey, RunningTask[]> {
  const byWorkflow = [...groupBy(tasks, ({ workflow }) => workflow).values()];
  const groups = byWorkflow.flatMap((own) => [...groupBy(own, ({ task }) => task).values()]);
  return new Map(groups.map((group) => [taskKey(group[0]!), group]));
}

function countsOf(started: RunningTask[], nowMs: number): RunningCounts {
  const running = started.filter(({ isLost }) => !isLost);
  const overdue = running.filter((task) => isOverdue(task, nowMs)).length;
  return { count: running.length, overdue, lost: started.length - running.length };
}

export function runningViewOf(view: View, type: Partial<TaskType>, wantedPage: number): RunningView {
  const nowMs = Date.now();
  const started = runningOf(view, type, nowMs);
  const rank = (task: RunningTask): number => (task.isLost ? 1 : isOverdue(task, nowMs) ? 0 : 2);
  const progress = ({ startedAtMs, predicted }: RunningTask) =>
    predicted ? (nowMs - startedAtMs) / (predicted.p95 || Number.EPSILON) : 0;
  const page = Math.max(0, Math.min(wantedPage, Math.ceil(started.length / RUNNING_PAGE_ROWS) - 1));
  const byRank = groupBy(started, rank);
  const upToPage = [0, 1, 2].flatMap((each) =>
    highest(byRank.get(each) ?? [], progress, (page + 1) * RUNNING_PAGE_ROWS),
  );
  const lostWorkflows = new Set(started.filter(({ isLost }) => isLost).map(({ workflow }) => workflow));
  return {
    ...countsOf(started, nowMs),
    lostWorkflows: [...lostWorkflows].slice(0, LISTED_LOST_WORKFLOWS),
    page,
    pageRows: RUNNING_PAGE_ROWS,
    rows: upToPage.slice(page * RUNNING_PAGE_ROWS, (page + 1) * RUNNING_PAGE_ROWS).map((each) => {
      const { startedAtMs, ...task } = each;
      return { ...task, elapsedSeconds: (nowMs - startedAtMs) / 1000, isOverdue: isOverdue(each, nowMs) };
    }),
  };
}

function runningOf(view: View, type: Partial<TaskType>, nowMs: number): RunningTask[] {
  return view.knowledge
    .running(nowMs)
    .filter(({ workflow, task }) => workflow === (type.workflow ?? workflow) && task === (type.task ?? task));
}
