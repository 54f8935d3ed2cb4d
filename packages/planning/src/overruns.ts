import { type Overruns, overrunsRequestSchema, type Quantiles } from "@runcast/contract";
import { type RunningTask, rounded } from "@runcast/model";
import { isoOf } from "./dates.ts";
import { highest } from "./highest.ts";
import { checked } from "./oracle.ts";

type Predicted = RunningTask & { predicted: Quantiles };

export function isOverdue(task: RunningTask, nowMs: number): task is Predicted {
  return task.predicted !== undefined && nowMs - task.startedAtMs > task.predicted.p95 * 1000;
}

export function findOverruns(params: unknown, started: RunningTask[], nowMs: number): Overruns {
  const { limit, workflow, task, run } = checked(overrunsRequestSchema, params ?? {});
  const fits = (value: string | undefined, wanted: string | undefined) => wanted === undefined || value === wanted;
  const matching = started.filter(
    (each) => fits(each.workflow, workflow) && fits(each.task, task) && fits(each.run, run),
  );
  const running = matching.filter(({ isLost }) => !isLost);
  const elapsedSeconds = ({ startedAtMs }: RunningTask) => (nowMs - startedAtMs) / 1000;
  // The added second keeps tasks that should have been instant from crowding out the rest.
  const lateness = (each: Predicted) => elapsedSeconds(each) / (each.predicted.p95 + 1);
  const overdue = running.filter((each) => isOverdue(each, nowMs));
  const lost = matching.filter(({ isLost }) => isLost).filter((each) => isOverdue(each, nowMs));
  const late = [...highest(overdue, lateness, limit), ...highest(lost, lateness, limit)];
  return {
    running: running.length,
    overdue: overdue.length,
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
