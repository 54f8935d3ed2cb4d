import type { TaskEventInput } from "@runcast/contract";
import { ValueError } from "../../values/errors.ts";
import type { Fields } from "../../values/fields.ts";
import { known, total } from "../../values/records.ts";
import { timeline } from "../../values/timeline.ts";
import type { Ending, ImportContext } from "../format.ts";
import { commentOf, ownLimitsOf, readComment } from "./comment.ts";
import { endingOf } from "./ending.ts";
import { namesOf } from "./names.ts";
import { count, requestedMemoryBytes, tres } from "./resources.ts";
import { diskUsage, hasUnknownMemory, peakMemoryBytes, readStep, type Step } from "./steps.ts";

/** The columns that the docs ask `sacct` for. */
export const SACCT_FIELDS =
  "Cluster,JobID,JobIDRaw,JobName,User,Account,Partition,QOS,State,ExitCode,Submit,Eligible,Start,End,Elapsed,Timelimit," +
  "ReqCPUS,ReqMem,NNodes,NTasks,NodeList,AllocTRES,TotalCPU,MaxRSS,TRESUsageInTot,Comment";

export const SACCT_COMMAND = `sacct --parsable2 --format=${SACCT_FIELDS}`;

export const SACCT_MISSING =
  /^(Unknown|None|None assigned|UNLIMITED|Partition_Limit|Partition\+|INVALID|N\/A|\(null\)|0\?)$/i;

export const SACCT_SPELLING = {
  decimal: "point",
  missing: SACCT_MISSING,
  kilobyte: 1024,
  clockStartsWithMinutes: true,
  bareAmountsAreWhole: true,
} as const;

/** Events need a task type, and those that only tell of the queue have none of their own. */
const QUEUE_TASK = "slurm-job";

export function jobIdOf(row: Fields): string | undefined {
  return row.text("JobIDRaw") ?? row.text("JobID");
}

/** A job's event, from its row and its steps under the names of `sacct`'s columns. All memory is per node. */
export function jobEvent(
  job: Fields,
  steps: Step[],
  { options, note }: Pick<ImportContext, "options" | "note">,
): TaskEventInput {
  const event = unnamedEvent(job, steps, note);
  const stated = readComment(commentOf(job));
  const names = namesOf(job, stated.names.task ?? options.task);
  // A comment cannot put a job into another user's history.
  const inputs = known({ ...event.inputs, ...stated.inputs, user: event.inputs?.user ?? stated.inputs.user });
  const decision = stated.advice && { advice: stated.advice, ownLimits: ownLimitsOf(stated, event.limits) };
  return Object.assign(event, names, stated.names, { inputs }, decision);
}

/** What the queue needs to know of a job, where other events report its task. */
export function queueEvent(job: Fields): TaskEventInput {
  const { usage: _usage, ...event } = unnamedEvent(job, [], () => {});
  const id = `${idOf(job, event.queue?.jobId ?? "")}/queue`;
  return Object.assign(event, { id, task: QUEUE_TASK, queueOnly: true });
}

/** Job numbers wrap around, and a requeued job keeps its own. */
function idOf(job: Fields, jobId: string): string {
  const submit = job.time("Submit") ?? job.time("Start");
  return `${job.text("Cluster") ?? "slurm"}/${jobId}@${(submit?.wallClockMs ?? 0) / 1000}`;
}

function unnamedEvent(job: Fields, stepRows: Step[], note: ImportContext["note"]): Omit<TaskEventInput, "task"> {
  if (isPlaceholder(job)) throw new ValueError("not yet recorded in full; a later report will have it");
  // Some tools merge the steps' figures into the job's row.
  const steps = stepRows.some((step) => step.memoryBytes) ? stepRows : [...stepRows, readStep("", job, job)];
  const durationSeconds = job.seconds("ElapsedRaw") ?? job.seconds("Elapsed");
  const limits = known({
    seconds: job.seconds("TimelimitRaw", 60) ?? job.seconds("Timelimit"),
    memoryBytes: requestedMemoryBytes(job),
  });
  const ending = endingOf(job, { steps, limits, durationSeconds });
  const [submit, start] = [job.time("Submit"), job.time("Start")];
  const hasStarted = ending.status !== "queued" && !leftQueueUnstarted(job, ending, durationSeconds);
  if (!hasStarted && !submit) throw new ValueError("not started");

  const jobId = jobIdOf(job);
  if (jobId?.endsWith("+")) throw new ValueError("JobID: cut short; use sacct --parsable2", jobId);
  if (!jobId || !/^\d/.test(jobId)) throw new ValueError("JobID: not a job's number", jobId);
  // The waiting tasks of an array share one row, and each gets a number of its own only when it starts.
  const shownId = job.text("JobID") ?? jobId;
  if (shownId.includes("[")) throw new ValueError("the waiting part of an array");
  const host = job.text("NodeList");
  const spec: Omit<TaskEventInput, "task"> = {
    id: idOf(job, jobId),
    ...ending,
    limits,
    memoryScope: "node",
    machine: known({ host: host && /[[,+]/.test(host) ? undefined : host }),
    queue: known({ cluster: job.text("Cluster"), partition: job.text("Partition")?.split(",")[0], jobId: shownId }),
    inputs: known(requestOf(job)),
  };
  // A job waits for resources only once it is eligible: not while it is held, or has a dependency or a begin time.
  const eligible = job.time("Eligible") ?? (job.has("Eligible") && !hasStarted ? undefined : submit);
  const [submittedMs, startedMs] = [eligible?.epochMs, start?.epochMs];
  if (ending.status === "queued") {
    if (!eligible) throw new ValueError("held, or waiting on a dependency");
    return Object.assign(spec, timeline({ submittedMs }));
  }
  const finishedMs = ending.status === "running" ? undefined : job.time("End")?.epochMs;
  if (!hasStarted) {
    const times = timeline({
      submittedMs: (finishedMs ?? 0) < (submittedMs ?? 0) ? undefined : submittedMs,
      finishedMs,
    });
    return { ...spec, status: "cancelled", endReason: undefined, ...times };
  }
  if (ending.status === "running") return Object.assign(spec, timeline({ submittedMs, startedMs }));

  if (hasUnknownMemory(steps)) {
    note("memory was left out where a job's tasks may share a node; add NNodes, NTasks and TRESUsageInTot");
  }
  const times = timeline({ submittedMs, startedMs, finishedMs, durationSeconds });
  const usage = { ...cpuUsage(job), peakMemoryBytes: peakMemoryBytes(steps, limits?.memoryBytes), ...diskUsage(steps) };
  return Object.assign(spec, times, { usage: known(usage) });
}

/** Such a job has no start, or one that equals its end. Slurm may call it failed, if it could never have run. */
function leftQueueUnstarted(job: Fields, { status }: Ending, durationSeconds?: number): boolean {
  if (durationSeconds || status === "succeeded" || status === "running") return false;
  const hadNoNode = job.text("State") === "DEADLINE" || (job.has("NodeList") && job.text("NodeList") === undefined);
  return hadNoNode || (status === "cancelled" && (durationSeconds === 0 || !job.time("Start")));
}

/** A very short job's end can reach the database before its start, which brings its name and its request. */
function isPlaceholder(job: Fields): boolean {
  if (job.text("JobName") !== "allocation") return false;
  const isBlank = (column: string) => job.has(column) && job.text(column) === undefined;
  return isBlank("User") || isBlank("Partition") || /^\d{16}/.test(job.text("ReqMem") ?? "");
}

function requestOf(job: Fields) {
  return {
    user: job.text("User"),
    account: job.text("Account"),
    partition: job.text("Partition"),
    qos: job.text("QOS"),
    cpus: count(job, "ReqCPUS") ?? count(job, "NCPUS") ?? count(job, "AllocCPUS"),
    nodes: count(job, "ReqNodes") ?? count(job, "NNodes"),
    gpus: tres(job, "ReqTRES", "gres/gpu") ?? tres(job, "AllocTRES", "gres/gpu"),
  };
}

function cpuUsage(job: Fields): TaskEventInput["usage"] {
  const [userCpuSeconds, systemCpuSeconds] = [job.seconds("UserCPU"), job.seconds("SystemCPU")];
  const cpuSeconds = job.seconds("TotalCPU") ?? total([userCpuSeconds, systemCpuSeconds]);
  // Without accounting of steps, or with --allocations, every CPU time reads zero.
  return cpuSeconds ? { cpuSeconds, userCpuSeconds, systemCpuSeconds } : undefined;
}
