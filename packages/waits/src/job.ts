import { hasEnded, type TaskEvent, type WaitRequest } from "@runcast/contract";

/** A job's steps, in order. One that is cancelled while it waits has `left`. */
export const STEP = { queued: 0, left: 1, running: 2, ended: 3 } as const;

export const DEFAULT_NAME = "default";

/** What a job asks for, as far as it says. */
export interface JobSpec {
  workflow: string;
  task?: string;
  cluster?: string;
  partition?: string;
  jobId?: string;
  user?: string;
  cpus?: number;
  limitSeconds?: number;
  memoryBytes?: number;
}

/** What an event says of a job. What it leaves out is absent, so that a later report can be laid over an earlier one. */
export interface Report extends JobSpec {
  id: string;
  step: number;
  queuedAtMs?: number;
  startedAtMs?: number;
  endedAtMs?: number;
}

/** A report with nothing left open. A time that has not come is Infinity, and an unknown amount is NaN. */
export interface Job extends Required<Omit<Report, "jobId">> {
  jobId: string | undefined;
  key: string;
  /** The same for jobs that a scheduler would take in order. */
  shape: string;
}

export const keyOf = ({ workflow, id }: Pick<Report, "workflow" | "id">) => JSON.stringify([workflow, id]);

export function specOf({ workflow, task, queue, inputs = {}, limits }: WaitRequest): JobSpec {
  const cpus = inputs.cpus ?? inputs.processors;
  return stated({
    workflow,
    task,
    cluster: queue?.cluster,
    partition: queue?.partition ?? (inputs.partition ?? inputs.queue)?.toString(),
    jobId: queue?.jobId,
    user: inputs.user?.toString(),
    cpus: typeof cpus === "number" ? cpus : undefined,
    limitSeconds: limits?.seconds,
    memoryBytes: limits?.memoryBytes,
  });
}

/** A live step without a time happened when it arrived, and none can have happened later. */
export function reportOf(event: TaskEvent, receivedAtMs: number): Report {
  const { id, status, submittedAt, startedAt, finishedAt, durationSeconds } = event;
  const timeOf = (text?: string) => (text === undefined ? undefined : Math.min(Date.parse(text), receivedAtMs));
  const spec = { ...specOf(event), id };
  const queuedAtMs = timeOf(submittedAt);
  if (status === "queued") return { ...spec, step: STEP.queued, queuedAtMs: queuedAtMs ?? receivedAtMs };
  if (!hasEnded(event))
    return stated({ ...spec, step: STEP.running, queuedAtMs, startedAtMs: timeOf(startedAt) ?? receivedAtMs });

  const durationMs = 1000 * (durationSeconds ?? 0);
  const statedStartMs = timeOf(startedAt);
  const endedAtMs = timeOf(finishedAt) ?? Math.min((statedStartMs ?? Infinity) + durationMs, receivedAtMs);
  const hasRun = durationMs > 0 || status === "succeeded";
  const startedAtMs = statedStartMs ?? (hasRun ? endedAtMs - durationMs : undefined);
  return stated({ ...spec, step: STEP.ended, queuedAtMs, startedAtMs, endedAtMs });
}

/** Whether the event alone shows a wait. Any other can only carry on from an earlier event of its id. */
export function showsWait({ status, submittedAt, startedAt, finishedAt, imported, wholeRun }: TaskEvent): boolean {
  if (wholeRun) return false;
  if (status === "queued") return submittedAt !== undefined || !imported;
  return submittedAt !== undefined && (startedAt !== undefined || finishedAt !== undefined || !imported);
}

/** Tasks that name no queue at all cannot be taken to share one with other workflows. */
export function queueOf({ workflow, cluster, partition }: JobSpec): { cluster: string; partition: string } {
  return { cluster: cluster ?? DEFAULT_NAME, partition: partition ?? (cluster ? DEFAULT_NAME : `(${workflow})`) };
}

export function jobOf(report: Report & { queuedAtMs: number }): Job {
  const { workflow, id, task = "", jobId, user = "", cpus = 1, queuedAtMs } = report;
  const { limitSeconds = Number.NaN, memoryBytes = Number.NaN } = report;
  const { cluster, partition } = queueOf(report);
  // Clocks of different machines can put a start before its submission.
  const startedAtMs = Math.max(queuedAtMs, report.startedAtMs ?? Infinity);
  const hasStarted = startedAtMs < Infinity;
  return {
    workflow,
    id,
    task,
    jobId,
    key: keyOf(report),
    shape: JSON.stringify([partition, user, cpus, limitSeconds]),
    cluster,
    partition,
    user,
    cpus,
    limitSeconds,
    memoryBytes,
    step: report.step === STEP.ended && !hasStarted ? STEP.left : report.step,
    queuedAtMs,
    startedAtMs,
    endedAtMs: Math.max(hasStarted ? startedAtMs : queuedAtMs, report.endedAtMs ?? Infinity),
  };
}

export const leftQueueAtMs = ({ startedAtMs, endedAtMs }: Job) => Math.min(startedAtMs, endedAtMs);

/** Numbered ids sort as numbers. No order of arrival has a say, since a history file is in order of the jobs' ends. */
export const byKey = (a: Job, b: Job) => a.key.length - b.key.length || Number(a.key > b.key) - Number(a.key < b.key);
export const bySubmission = (a: Job, b: Job) => a.queuedAtMs - b.queuedAtMs || byKey(a, b);

/** Each step of these jobs, with the job as it was known then. At one instant submissions come first. */
export function stepsOf(jobs: Iterable<Job>): { atMs: number; job: Job }[] {
  const steps: { atMs: number; job: Job }[] = [];
  for (const job of jobs) {
    const open = { ...job, endedAtMs: Infinity };
    steps.push({ atMs: job.queuedAtMs, job: { ...open, step: STEP.queued, startedAtMs: Infinity } });
    if (job.startedAtMs < Infinity) steps.push({ atMs: job.startedAtMs, job: { ...open, step: STEP.running } });
    if (job.endedAtMs < Infinity) steps.push({ atMs: job.endedAtMs, job });
  }
  return steps.sort((a, b) => a.atMs - b.atMs || a.job.step - b.job.step || byKey(a.job, b.job));
}

function stated<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}

/** The job that one id's reports add up to. One of them must show its wait. */
export function jobFrom(reports: Report[]): Job {
  const steps = reports.filter((report, at) => reports.findIndex(({ step }) => step === report.step) === at);
  return jobOf(Object.assign({}, ...steps.sort((a, b) => a.step - b.step)) as Report & { queuedAtMs: number });
}
