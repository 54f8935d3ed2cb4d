export type { Engine } from "./engine-margins.ts";
export { highest } from "./highest.ts";
export { limitAdvice, parseLimitsRequest, wholeOrNull } from "./limits.ts";
export { chooseMachine } from "./machines.ts";
export { checked, inSlices, type Oracle, PlanningError } from "./oracle.ts";
export { findOverruns, isOverdue } from "./overruns.ts";
export { engineUnits, pasteForms, slurmTime } from "./paste.ts";
export { atOnce, inTurns, type Work } from "./work.ts";
export { forecastWorkflow } from "./workflow/forecast.ts";
export { asForecastRequest, type WfFormatTasks } from "./workflow/read.ts";
export {
  forecastFromEvents,
  forecastsUnderWay,
  forecastsWithDeadlines,
  isAboutEvents,
  listRuns,
  runTimeline,
} from "./workflow-runs/questions.ts";
export type { Circumstances, RunSource, WaitOf } from "./workflow-runs/source.ts";
