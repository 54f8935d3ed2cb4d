import { workerData } from "piscina";
import { type JobMessage, perform } from "./jobs.ts";

export default (job: JobMessage) => perform(workerData, job);
