export type { FinishScore } from "./finish-times.ts";
export type { JobScore } from "./job-scores.ts";
export { LiveLoop } from "./live-loop.ts";
export { type ReplayOptions, type ReplayReport, replay } from "./replay.ts";
export * from "./savings/index.ts";
export type { AskTime } from "./schedule.ts";
export { METHODS, type Score } from "./scores.ts";
