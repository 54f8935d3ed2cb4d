export {
  type EndedAttempt,
  MAX_TASK_TYPES_PER_RUN,
  MAX_TASKS_PER_RUN,
  type RunLog,
  type RunningAttempt,
} from "./run-log.ts";
export { WorkflowRuns } from "./workflow-runs.ts";
