import type { LimitTally, Quantiles, TaskType } from "@runcast/contract";
import type { ModelSummary } from "../learner/task-model.ts";
import { type Drift, isDrifting } from "../level/drift.ts";
import { sum } from "../numbers/statistics.ts";
import type { PerResource } from "../resources.ts";
import type { RecentRun } from "../state/journal.ts";
import { rollingRaeOf, type TaskState } from "../state/task-state.ts";

export interface TaskStatus extends TaskType {
  /** Succeeded runs accepted so far. */
  samples: number;
  rollingRae?: number;
  /** Over the latest runs: the sum of the errors over the sum of the durations, ours and that of "same as last time". */
  accuracy?: { runs: number; errorShare: number; lastRunErrorShare: number };
  /** True from a detected drift until the error is back to normal, or the task type has been silent for a day. */
  drifting: boolean;
  /** The latest drift. */
  drift?: Pick<Drift, "kind" | "factor" | "sinceMs" | "recoveredAtMs">;
  changePointsMs: number[];
  lastFinishedAtMs?: number;
  model?: Omit<ModelSummary, "machines" | "level">;
  limits: PerResource<LimitTally>;
  /** Of the latest runs that succeeded or were killed. */
  recentKills: { runs: number; timeouts: number; memory: number };
}

export interface RunningTask extends TaskType {
  id: string;
  run?: string;
  subject?: string;
  startedAtMs: number;
  predicted?: Quantiles;
  /** Its end is so long in coming that the event will have been lost. */
  isLost: boolean;
}

export function statusOf(type: TaskType, task: TaskState, limits: TaskStatus["limits"], nowMs: number): TaskStatus {
  const { samples, recent, endings, drift, heardAtMs = 0 } = task;
  const { machines: _machines, ...model } = task.model ?? {};
  const killedBy = (resource: string) => endings.filter((ending) => ending === resource).length;
  return {
    ...type,
    samples,
    rollingRae: rollingRaeOf(recent),
    accuracy: accuracyOf(recent),
    drifting: isDrifting(drift, nowMs - heardAtMs),
    drift: drift && {
      kind: drift.kind,
      factor: drift.factor,
      sinceMs: drift.sinceMs,
      recoveredAtMs: drift.recoveredAtMs,
    },
    changePointsMs: task.changePointsMs,
    lastFinishedAtMs: recent.at(-1)?.atMs || undefined,
    model: task.model && (model as TaskStatus["model"]),
    limits,
    recentKills: { runs: endings.length, timeouts: killedBy("seconds"), memory: killedBy("memoryBytes") },
  };
}

function accuracyOf(recent: RecentRun[]): TaskStatus["accuracy"] {
  const runs = recent.filter((run) => run.predictedSeconds !== undefined && run.lastRunSeconds !== undefined);
  const total = sum(runs.map(({ seconds }) => seconds));
  const shareOf = (said: "predictedSeconds" | "lastRunSeconds") =>
    sum(runs.map((run) => Math.abs(run.seconds - run[said]!))) / total;
  return total > 0
    ? { runs: runs.length, errorShare: shareOf("predictedSeconds"), lastRunErrorShare: shareOf("lastRunSeconds") }
    : undefined;
}
