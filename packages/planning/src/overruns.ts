import { type Overruns, overrunsRequestSchema, type Quantiles } from "@runcast/contract";
import type { RunningTask } from "@runcast/model";
import { checked } from "./oracle.ts";

type Predicted = RunningTask & { predicted: Quantiles };

export function isOverdue(task: RunningTask, nowMs: number): task is Predicted {
  return task.predicted !== undefined && nowMs - task.startedAtMs > task.predicted.p95 * 1000;
}

export function findOverruns(params: unknown, allRunning: RunningTask[], nowMs: number): Overruns {
  const { workflow, task, limit } = checked(overrunsRequestSchema, params ?? {});
  const running = allRunning.filter(
    (each) => !each.isLost && each.workflow === (workflow ?? each.workflow) && each.task === (task ?? each.task),
  );
  const elapsedSeconds = ({ startedAtMs }: RunningTask) => (nowMs - startedAtMs) / 1000;
  // The added second keeps tasks that should have been instant from crowding out the rest.
  const lateness = (each: Predicted) => elapsedSeconds(each) / (each.predicted.p95 + 1);
  const overdue = running.filter((each) => isOverdue(each, nowMs)).sort((a, b) => lateness(b) - lateness(a));
  return {
    running: running.length,
    overdue: overdue.length,
    unpredicted: running.filter(({ predicted }) => !predicted).length,
    tasks: overdue.slice(0, limit).map((each) => ({
      workflow: each.workflow,
      task: each.task,
      id: each.id,
      startedAt: new Date(each.startedAtMs).toISOString(),
      elapsedSeconds: elapsedSeconds(each),
      quantiles: each.predicted,
    })),
  };
}
