export {
  type Attempt,
  type EndedAttempt,
  MAX_TASK_TYPES_PER_RUN,
  MAX_TASKS_PER_RUN,
  type RunLog,
  type RunningAttempt,
} from "./run-log.ts";
export { type Deadline, type SavedWorkflowRuns, WorkflowRuns } from "./workflow-runs.ts";
