// Turns a waiting job, or a script that is yet to be submitted, into a request.
import { basename } from "node:path";
import { type PredictionRequestInput, requestSchema } from "@runcast/contract";
import { parseNamingRules } from "@runcast/importers";
import { type NamingOptions, namingRulesOf } from "../../naming-options.ts";
import { clusterName, defaultPartition } from "./cluster.ts";
import { listJobs } from "./commands.ts";
import { readDirectives, requestOf } from "./script.ts";

const NOT_WAITING = {
  held: "is held, or waits for another job or for its begin time",
  running: "has already started",
  ended: "has already ended",
};

/** With the id and the queue under which `sync slurm` reports the job. Of an array, its first waiting task. */
export async function jobRequest(jobId: string, options: NamingOptions = {}): Promise<PredictionRequestInput> {
  if (!/^\d+([_+]\d+)?$/.test(jobId))
    throw new Error(`expected a job's number, such as 1234 or 1234_7, not "${jobId}"`);
  const jobs = await listJobs([`--jobs=${jobId}`], parseNamingRules(await namingRulesOf(options)));
  const job = jobs.find(({ state }) => state === "waiting") ?? jobs[0];
  if (!job) throw new Error(`Slurm does not know the job ${jobId}`);
  if (job.state !== "waiting") throw new Error(`the job ${jobId} ${NOT_WAITING[job.state]}`);
  if (!job.event) throw new Error(`the job ${jobId} is not reported, since a rule ignores it or it has no usable name`);
  return requestSchema.parse({ ...(job.task ?? job.event), id: job.event.id });
}

/** `partition` takes the place of the script's own. Of several that the script names, the first is its queue. */
export async function scriptRequest(path: string, partition?: string): Promise<PredictionRequestInput> {
  const directives = readDirectives(path);
  const chosen = partition ?? directives.partition?.split(",")[0] ?? (await defaultPartition());
  const request = requestOf({ ...directives, partition: chosen }, basename(path));
  return { ...request, queue: { cluster: await clusterName(), partition: chosen } };
}
