import { parseEvent, type TaskEvent } from "@runcast/contract";
import { applyNaming, type NamingRules } from "../../naming.ts";
import { Fields } from "../../values/fields.ts";
import { TimeZone } from "../../values/time-zone.ts";
import { attempt } from "../rows.ts";
import { commentOf, readComment } from "./comment.ts";
import { jobEvent, queueEvent, SACCT_SPELLING } from "./job.ts";
import { isEngineJob } from "./names.ts";
import { count, tres } from "./resources.ts";

/** squeue's fields, under the names that sacct has for them, so that one reader makes the events of both. */
const FIELDS = {
  Cluster: "Cluster",
  JobID: "JobArrayID",
  JobIDRaw: "JobID",
  JobName: "Name",
  User: "UserName",
  Account: "Account",
  Partition: "Partition",
  QOS: "QOS",
  State: "State",
  Reason: "Reason",
  Submit: "SubmitTime",
  Eligible: "EligibleTime",
  Start: "StartTime",
  Timelimit: "TimeLimit",
  ReqCPUS: "NumCPUs",
  NodeList: "NodeList",
  AllocTRES: "tres-alloc",
  MinMemory: "MinMemory",
  MemPerTres: "mem-per-tres",
  MaxNodes: "MaxNodes",
  NTasks: "NumTasks",
  NTPerNode: "NTPerNode",
  Comment: "Comment",
};
const COLUMNS = Object.keys(FIELDS);

const HELD = /^(JobHeld|JobHoldMaxRequeue|Dependency|BeginTime|JobArrayTaskLimit)/;
const STARTED = new Set(["CONFIGURING", "RUNNING", "SUSPENDED", "STOPPED", "SIGNALING"]);
const MEBIBYTE = 2 ** 20;

/** How a job asks for its memory. Slurm refuses a change in another form. */
export type MemoryForm = { per: "node" } | { per: "cpu"; cpusPerNode: number };

export interface ListedJob {
  /** As users write it: `1234`, or `1234_7` for a task of an array. */
  jobId: string;
  /** A held job waits for its owner, another job or a time, and not for resources. */
  state: "held" | "waiting" | "running" | "ended";
  comment: string;
  /** The job as a task, as if it were not held. Absent if it has ended, has no usable name, or a rule ignores it. */
  task?: TaskEvent;
  /** What to report of it: the same, or only its place in the queue. */
  event?: TaskEvent;
  /** Absent where it does not say how much memory a node gets. */
  memoryForm?: MemoryForm;
}

/** The value of squeue's `--Format`. Names and comments can hold any text, so the separator must be hard to guess. */
export function squeueFormat(separator: string): string {
  return Object.values(FIELDS)
    .map((field) => `${field}:${separator}`)
    .join(",");
}

export function readSqueue(
  output: string,
  { separator, timezone, naming }: { separator: string; timezone: string; naming: NamingRules },
): ListedJob[] {
  const zone = new TimeZone(timezone);
  const notation = { ...SACCT_SPELLING, toEpochMs: (wallClockMs: number) => zone.toEpochMs(wallClockMs) };
  const cells = output.split(separator);
  const jobs: ListedJob[] = [];
  for (let at = 0; at + COLUMNS.length < cells.length; at += COLUMNS.length) {
    const row = Object.fromEntries(COLUMNS.map((column, offset) => [column, cells[at + offset]!]));
    // The last row's line break comes first, and with `--clusters` a heading too.
    row.Cluster = row.Cluster!.split("\n").at(-1)!;
    const state = stateOf(row);
    row.State = state === "running" ? "RUNNING" : "PENDING";
    row.NNodes = /\bnode=(\w+)/.exec(row.AllocTRES!)?.[1] ?? "";
    if (state === "held") row.Eligible = row.Submit!;
    const job = new Fields((name) => row[name], notation);
    const events = state === "ended" ? {} : eventsOf(job, naming);
    jobs.push({ jobId: row.JobID!, state, comment: commentOf(job), memoryForm: memoryFormOf(job), ...events });
  }
  return jobs;
}

function stateOf({ State = "", Reason = "", Eligible = "" }: Record<string, string>): ListedJob["state"] {
  if (State !== "PENDING") return STARTED.has(State) ? "running" : "ended";
  return HELD.test(Reason) || SACCT_SPELLING.missing.test(Eligible) ? "held" : "waiting";
}

function eventsOf(job: Fields, naming: NamingRules): Pick<ListedJob, "task" | "event"> {
  const checked = (toEvent: () => unknown) => {
    const parsed = parseEvent(attempt("squeue", 0, toEvent).event);
    return parsed.ok ? applyNaming(parsed.value, naming) : undefined;
  };
  const task = checked(() => jobEvent(job, [], { options: {}, note: () => {} }));
  // The waiting tasks of an array share one number. Each gets its own, and with it its id, when it starts.
  const hasNoIdYet = job.text("State") === "PENDING" && job.text("JobID") !== job.text("JobIDRaw");
  const isQueueOnly = isEngineJob(job) || readComment(commentOf(job)).isReported || (task && hasNoIdYet);
  return { task, event: isQueueOnly ? checked(() => queueEvent(job)) : task };
}

/** squeue shows the same number for `--mem` and `--mem-per-cpu`. The job's total tells them apart. */
function memoryFormOf(job: Fields): MemoryForm | undefined {
  const [least, total] = [job.bytes("MinMemory", MEBIBYTE), tres(job, "AllocTRES", "mem", MEBIBYTE)];
  const [cpus, nodes, tasks = 1] = [count(job, "ReqCPUS"), count(job, "NNodes"), count(job, "NTasks")];
  if (!least || !total || !cpus || !nodes || job.text("MemPerTres")) return undefined;
  if (Math.round(total / least) === nodes) return { per: "node" };
  const isEven = count(job, "MaxNodes") === nodes && (nodes === 1 || tasks === nodes * (count(job, "NTPerNode") ?? 0));
  return isEven && Math.round(total / least) === cpus ? { per: "cpu", cpusPerNode: cpus / nodes } : undefined;
}
