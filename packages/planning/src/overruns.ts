import { type Overruns, overrunsRequestSchema, type Quantiles } from "@runcast/contract";
import { type RunningTask, rounded } from "@runcast/model";
import { isoOf } from "./dates.ts";
import { checked } from "./oracle.ts";

type Predicted = RunningTask & { predicted: Quantiles };

export function isOverdue(task: RunningTask, nowMs: number): task is Predicted {
  return task.predicted !== undefined && nowMs - task.startedAtMs > task.predicted.p95 * 1000;
}

export function findOverruns(params: unknown, started: RunningTask[], nowMs: number): Overruns {
  const { limit, ...filters } = checked(overrunsRequestSchema, params ?? {});
  const matching = started.filter((each) =>
    (["workflow", "task", "run"] as const).every((field) => each[field] === (filters[field] ?? each[field])),
  );
  const running = matching.filter(({ isLost }) => !isLost);
  const elapsedSeconds = ({ startedAtMs }: RunningTask) => (nowMs - startedAtMs) / 1000;
  // The added second keeps tasks that should have been instant from crowding out the rest.
  const lateness = (each: Predicted) => elapsedSeconds(each) / (each.predicted.p95 + 1);
  const late = matching
    .filter((each) => isOverdue(each, nowMs))
    .sort((a, b) => Number(a.isLost) - Number(b.isLost) || lateness(b) - lateness(a));
  return {
    running: running.length,
    overdue: late.filter(({ isLost }) => !isLost).length,
    lost: matching.length - running.length,
    unpredicted: running.filter(({ predicted }) => !predicted).length,
    tasks: late.slice(0, limit).map((each) => ({
      workflow: each.workflow,
      task: each.task,
      id: each.id,
      run: each.run,
      subject: each.subject,
      startedAt: isoOf(each.startedAtMs),
      elapsedSeconds: elapsedSeconds(each),
      lateSeconds: rounded(elapsedSeconds(each) - each.predicted.p95),
      lost: each.isLost,
      quantiles: each.predicted,
    })),
  };
}
