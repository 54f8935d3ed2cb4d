export {
  type Attempt,
  MAX_TASK_TYPES_PER_RUN,
  MAX_TASKS_PER_RUN,
  type RunLog,
  withoutRetried,
} from "./run-log.ts";
export { cpusOf, type OpenTasks, WorkflowRuns } from "./workflow-runs.ts";
