import { eventually } from "../support/system.ts";
import type { Site } from "./site.ts";

/** What accounting has on the jobs that `sacct`'s options select, once none is waiting or running. */
export async function endedJobs(site: Site, selection: string) {
  const command = `sacct -X -n -P --units=M --starttime=now-1days --format=JobID,State,TimelimitRaw,ReqMem,JobName ${selection}`;
  const lines = await eventually(
    `the jobs of ${selection} to end`,
    async () => {
      const report = await site.sh(command);
      // A job is called "allocation" until its own record has reached the database.
      return !/PENDING|RUNNING|allocation/.test(report) && report.match(/.+/g);
    },
    200_000,
  );
  return lines.map((line) => {
    const [id, state, minutes, memory, name] = line.split("|");
    return { id, name, state, minutes: Number(minutes), mebibytes: Number.parseFloat(memory) };
  });
}
