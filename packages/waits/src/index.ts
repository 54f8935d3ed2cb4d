export { type Job, jobFrom, keyOf, type Report, reportOf, STEP, showsWait } from "./job.ts";
export { WaitModel } from "./model.ts";
export { Queues } from "./queues.ts";
export { replayWaits, WaitLoop } from "./replay.ts";
export { fitWaitModel, isTrainingDue } from "./training.ts";
