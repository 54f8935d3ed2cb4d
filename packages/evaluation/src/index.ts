export { LocalLoop, type TrainingCost } from "./local-loop.ts";
export { type ReplayOptions, type ReplayReport, replay } from "./replay.ts";
export type { AskTime } from "./schedule.ts";
export { METHODS, type Score } from "./scores.ts";
