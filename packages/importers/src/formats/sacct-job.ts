import type { TaskEventInput } from "@runcast/contract";
import { ValueError } from "../values/errors.ts";
import type { Fields } from "../values/fields.ts";
import { known, total } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import { MEBIBYTE, parseSize } from "../values/units.ts";

type Ending = Pick<TaskEventInput, "status" | "endReason">;

const ENDINGS = Object.entries<Ending | undefined>({
  COMPLETED: { status: "succeeded" },
  FAILED: { status: "failed", endReason: "error" },
  TIMEOUT: { status: "failed", endReason: "timeout" },
  DEADLINE: { status: "failed", endReason: "timeout" },
  OUT_OF_MEMORY: { status: "failed", endReason: "memory" },
  NODE_FAIL: { status: "failed", endReason: "error" },
  BOOT_FAIL: { status: "failed", endReason: "error" },
  PREEMPTED: { status: "failed", endReason: "preempted" },
  CANCELLED: { status: "cancelled" },
  REQUEUED: { status: "cancelled" },
  RESIZING: { status: "cancelled" },
  REVOKED: { status: "cancelled" },
  RUNNING: { status: "running" },
  SUSPENDED: { status: "running" },
  COMPLETING: { status: "running" },
  PENDING: undefined,
});

const UUID = /[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}|^[0-9a-f]{8}-[0-9a-f-]*\+$/i;

/** As a rule, only steps carry memory and disk figures. */
export interface StepTotals {
  peakMemoryBytes?: number;
  readBytes?: number;
  writeBytes?: number;
}

export function addStep(totals: StepTotals, step: Fields): undefined {
  totals.peakMemoryBytes = Math.max(totals.peakMemoryBytes ?? 0, step.bytes("MaxRSS") ?? 0) || undefined;
  totals.readBytes = total([totals.readBytes, step.bytes("MaxDiskRead") ?? step.bytes("AveDiskRead")]);
  totals.writeBytes = total([totals.writeBytes, step.bytes("MaxDiskWrite") ?? step.bytes("AveDiskWrite")]);
}

export function sacctEvent(job: Fields, steps: StepTotals, unnamedTask = "job"): TaskEventInput {
  const ending = endingOf(job);
  const [submit, start] = [job.time("Submit"), job.time("Start")];
  const durationSeconds = job.seconds("ElapsedRaw") ?? job.seconds("Elapsed");
  if (!ending || (ending.status === "cancelled" && (durationSeconds === undefined ? !start : durationSeconds === 0)))
    throw new ValueError("not started");

  const jobId = job.text("JobIDRaw") ?? job.text("JobID");
  if (jobId?.endsWith("+")) throw new ValueError("JobID: cut short; use sacct --parsable2", jobId);
  if (!jobId || !/^\d/.test(jobId)) throw new ValueError("JobID: not a job's number", jobId);
  const host = job.text("NodeList");
  const cpus = count(job, "ReqCPUS") ?? count(job, "NCPUS") ?? count(job, "AllocCPUS");
  const nodes = count(job, "ReqNodes") ?? count(job, "NNodes");
  const gpus = /\bgres\/gpu=(\d+)/.exec(job.text("ReqTRES") ?? job.text("AllocTRES") ?? "")?.[1];
  const spec = {
    // Job numbers wrap around, and a requeued job keeps its own.
    id: `${job.text("Cluster") ?? "slurm"}/${jobId}@${((submit ?? start)?.wallClockMs ?? 0) / 1000}`,
    ...namesOf(job, unnamedTask),
    ...ending,
    limits: known({
      seconds: job.seconds("TimelimitRaw", 60) ?? job.seconds("Timelimit"),
      memoryBytes: requestedMemoryBytes(job, (cpus ?? 1) / (nodes ?? 1)),
    }),
    machine: known({ host: host && /[[,+]/.test(host) ? undefined : host }),
    inputs: known({
      user: job.text("User"),
      account: job.text("Account"),
      partition: job.text("Partition"),
      qos: job.text("QOS"),
      cpus,
      nodes,
      gpus: gpus === undefined ? undefined : Number(gpus),
    }),
  };
  const [submittedMs, startedMs] = [submit?.epochMs, start?.epochMs];
  if (ending.status === "running") return Object.assign(spec, timeline({ submittedMs, startedMs }));
  const times = timeline({ submittedMs, startedMs, finishedMs: job.time("End")?.epochMs, durationSeconds });
  return Object.assign(spec, times, { usage: usageOf(job, steps) });
}

function endingOf(job: Fields): Ending | undefined {
  const state = job.has("State") ? (job.text("State") ?? "").toUpperCase() : likelyState(job);
  const [word = ""] = state.split(/[ +]/);
  const found = ENDINGS.find(([name]) => (state.endsWith("+") ? name.startsWith(word) : name === word));
  if (!found) throw new ValueError("State: not one of Slurm's", state);
  return found[1];
}

function likelyState(job: Fields): string {
  if (job.has("End") && job.text("End") === undefined) return "RUNNING";
  return /[1-9]/.test(job.text("ExitCode") ?? "") ? "FAILED" : "COMPLETED";
}

/** Workflow engines put the task's name where it would otherwise make each job a type of its own. */
function namesOf(job: Fields, unnamedTask: string): { task: string; subject?: string } {
  const name = job.text("JobName") ?? unnamedTask;
  if (UUID.test(name)) {
    const [, rule, wildcards] = /^(?:rule|group)_(.+?)(?:_wildcards_(.*))?$/.exec(job.text("Comment") ?? "") ?? [];
    return {
      task: rule ?? (name.replace(UUID, "").replace(/^[_-]|[_-]$/, "") || unnamedTask),
      subject: wildcards || undefined,
    };
  }
  const tagAt = name.startsWith("nf-") && name.endsWith(")") ? name.indexOf("_(") : -1;
  return tagAt < 0 ? { task: name } : { task: name.slice(0, tagAt), subject: name.slice(tagAt + 2, -1) || undefined };
}

/** Slurm abbreviates large counts, as in `2K`. */
function count(job: Fields, name: string): number | undefined {
  return job.bytes(name) || undefined;
}

/** Per node, as `MaxRSS` is. Before Slurm 21.08 the request ends in `c` for each CPU or `n` for each node. */
function requestedMemoryBytes(job: Fields, cpusPerNode: number): number | undefined {
  const [, amount, unit, scope] = /^([\d.,]+)([KMGTP]?)([cn])$/i.exec(job.text("ReqMem") ?? "") ?? [];
  if (!amount) return job.bytes("ReqMem", MEBIBYTE) || undefined;
  const bytes = parseSize(amount + (unit || "M"), "point", 1024) ?? 0;
  return Math.round(bytes * (scope?.toLowerCase() === "c" ? cpusPerNode : 1)) || undefined;
}

function usageOf(job: Fields, steps: StepTotals): TaskEventInput["usage"] {
  if (!known({ ...steps })) addStep(steps, job);
  const [userCpuSeconds, systemCpuSeconds] = [job.seconds("UserCPU"), job.seconds("SystemCPU")];
  const cpuSeconds = job.seconds("TotalCPU") ?? total([userCpuSeconds, systemCpuSeconds]);
  // Without accounting of steps, or with --allocations, every CPU time reads zero.
  return known({ ...(cpuSeconds ? { cpuSeconds, userCpuSeconds, systemCpuSeconds } : {}), ...steps });
}
