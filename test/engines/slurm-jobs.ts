import { eventually } from "../support/system.ts";
import type { Site } from "./site.ts";

/** What accounting has on the jobs that `sacct`'s options select, once it has `count` and all have ended. */
export async function endedJobs(site: Site, selection: string, { count = 1, timeoutMs = 200_000 } = {}) {
  const command = `sacct -X -n -P --units=M --starttime=now-1days --format=JobID,State,TimelimitRaw,ReqMem,JobName ${selection}`;
  const lines = await eventually(
    `the jobs of ${selection} to end`,
    async () => {
      const report = await site.sh(command);
      // A job is called "allocation" until its own record has reached the database.
      const rows = report.match(/.+/g) ?? [];
      return !/PENDING|RUNNING|allocation/.test(report) && rows.length >= count && rows;
    },
    timeoutMs,
  );
  return lines.map((line) => {
    const [id, state, minutes, memory, name] = line.split("|");
    return { id, name, state, minutes: Number(minutes), mebibytes: Number.parseFloat(memory) };
  });
}
