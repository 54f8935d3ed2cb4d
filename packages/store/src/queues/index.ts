export { forgetJobs, recordJobs } from "./jobs.ts";
export * from "./replica.ts";
export * from "./training.ts";
