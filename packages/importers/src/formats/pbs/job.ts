import type { TaskEventInput } from "@runcast/contract";
import { ValueError } from "../../values/errors.ts";
import type { Fields, Time } from "../../values/fields.ts";
import { known } from "../../values/records.ts";
import { timeline } from "../../values/timeline.ts";
import type { Ending, Outcome } from "../format.ts";
import { attempt } from "../rows.ts";
import { requestOf } from "./request.ts";

export const PBS_MISSING = /^(None|_pbs_project_default)$/;

/** OpenPBS's own statuses for a job that it killed. Torque's are told by what the job had used. */
const KILLS = new Map<number | undefined, TaskEventInput["endReason"]>([
  [-26, "memory"],
  [-27, "memory"],
  [-29, "timeout"],
]);
/** 256 plus SIGTERM, which `qdel` sends. */
const DELETED = 271;

export interface PbsJob {
  jobId: string;
  /** Under the names that the accounting log gives them. */
  attributes: Fields;
  /** Without it, the exit status says how the job ended. */
  status?: "running" | "cancelled";
}

export function pbsOutcome(path: string, line: number, job: PbsJob, unnamedTask = "job"): Outcome {
  return { ...attempt(path, line, () => pbsEvent(job, unnamedTask)), mergeKey: `pbs ${job.jobId}` };
}

function pbsEvent({ jobId, attributes: job, status }: PbsJob, unnamedTask: string): TaskEventInput {
  if (jobId.includes("[]")) throw new ValueError("an array as a whole; its jobs have their own records");
  const moment = (name: string) => (job.text(name) === "0" ? undefined : job.time(name));
  const [start, end, queued] = [moment("start"), moment("end"), moment("qtime")];
  // `etime` is when a job's holds and dependencies were lifted.
  const submittedMs = (moment("etime") ?? (start && queued))?.epochMs;
  const { hosts, nodes, cpus, gpus, memoryBytes } = requestOf(job);
  const limitSeconds = job.seconds("Resource_List.walltime");
  const name = job.text("jobname") ?? unnamedTask;
  const arrayIndex = /\[(\d+)\]/.exec(jobId)?.[1];
  const partition = job.text("queue");
  const spec = {
    // Torque adds the index to the name of each job in an array.
    task: arrayIndex && name.endsWith(`-${arrayIndex}`) ? name.slice(0, -arrayIndex.length - 1) : name,
    // PBS gives memory as a sum over the nodes. A request is shared out evenly, but what was used may not be.
    limits: known({ seconds: limitSeconds, memoryBytes: Math.round((memoryBytes ?? 0) / (nodes ?? 1)) || undefined }),
    machine: known({ host: hosts.length === 1 ? hosts[0] : undefined }),
    queue: known({ cluster: /\.(.+)/.exec(jobId)?.[1], partition }),
    inputs: known({
      user: job.text("user"),
      account: job.text("account") ?? job.text("project"),
      queue: partition,
      cpus,
      nodes,
      gpus,
    }),
  };
  // Job numbers wrap around, and a job that is run again keeps its own.
  const idAt = ({ epochMs }: Time) => `${jobId}@${epochMs / 1000}`;
  if (!start) {
    if (!queued || !end) throw new ValueError("not started");
    return { id: idAt(queued), ...spec, status: "cancelled", ...timeline({ submittedMs, finishedMs: end.epochMs }) };
  }
  const startedMs = start.epochMs;
  if (status === "running") return { id: idAt(start), ...spec, status, ...timeline({ submittedMs, startedMs }) };

  const [durationSeconds, usedBytes] = [job.seconds("resources_used.walltime"), job.bytes("resources_used.mem")];
  return {
    id: idAt(start),
    ...spec,
    ...(status
      ? { status }
      : endingOf(job.number("Exit_status"), [durationSeconds, limitSeconds], [usedBytes, memoryBytes])),
    ...timeline({ submittedMs, startedMs, finishedMs: end?.epochMs, durationSeconds }),
    usage: known({
      cpuSeconds: job.seconds("resources_used.cput") || undefined,
      peakMemoryBytes: ((nodes ?? (cpus === 1 ? 1 : 0)) === 1 && usedBytes) || undefined,
    }),
  };
}

type UsedOf = [used?: number, limit?: number];

function endingOf(exit: number | undefined, time: UsedOf, memory: UsedOf): Ending {
  if (exit === undefined) throw new ValueError("Exit_status is missing");
  if (exit === 0) return { status: "succeeded" };
  // A status from 1 to 127 is the job's own doing.
  const wasKilled = exit < 0 || exit > 128;
  const hasReached = ([used = 0, limit]: UsedOf) => wasKilled && used >= (limit || Number.POSITIVE_INFINITY);
  const endReason = KILLS.get(exit) ?? (hasReached(time) ? "timeout" : hasReached(memory) ? "memory" : undefined);
  return !endReason && exit === DELETED
    ? { status: "cancelled" }
    : { status: "failed", endReason: endReason ?? "error" };
}
