// Decides what a waiting job should ask for. Nothing here calls Slurm or Runcast.
import {
  type Advice,
  type GuardedLimits,
  type LimitsRequest,
  limitsRequestSchema,
  provisionalId,
} from "@runcast/contract";
import { type JobComment, type ListedJob, type MemoryForm, ownLimitsOf, readComment } from "@runcast/importers";
import type { Allowance } from "./cluster.ts";
import { MEBIBYTE } from "./units.ts";

export const RESOURCES = ["seconds", "memoryBytes"] as const;
/** A smaller cut is not worth a call to the controller. */
const LEAST_CUT = 0.1;

export type Limits = Partial<Allowance>;

/** A waiting job that has opted in. */
export interface Candidate {
  job: ListedJob;
  /** Its task's id, unless only an engine knows that, or Slurm has yet to give it. */
  id: string;
  stated: JobComment;
  own: Limits;
  /** What it asks for now. */
  limits: Limits;
  request: LimitsRequest;
}

export interface Plan {
  /** Only the limits that change. */
  changes: Limits;
  advice: Advice;
}

/** An engine's job asks exactly as its glue did, so that the answer rests on that engine's history. */
export function candidateOf(job: ListedJob, risk: number | undefined): Candidate | undefined {
  const stated = readComment(job.comment);
  if (!stated.isResizable || !job.event || (job.state !== "waiting" && job.state !== "held")) return undefined;
  const limits = job.event.limits ?? {};
  const own = stated.isReported ? stated.own : ownLimitsOf(stated, limits);
  const task = stated.isReported ? { ...stated.names, inputs: stated.inputs } : job.task;
  const request = limitsRequestSchema.safeParse({ ...task, engine: "slurm", risk, ...stated.ask, limits: own }).data;
  const id = job.event.queueOnly ? provisionalId(job.jobId) : job.event.id;
  return request && { job, id, stated, own, limits, request };
}

/** `undefined` where there is nothing to change or to record. */
export function planOf(candidate: Candidate, answer: GuardedLimits, logsOnly: boolean): Plan | undefined {
  const { own, limits, stated } = candidate;
  const advice = { ...answer.advice, mode: logsOnly && answer.mode === "on" ? "log-only" : answer.mode };
  const changes = logsOnly ? {} : changesFor(candidate, limits, answer);
  if (!isEmpty(changes)) return { changes, advice };
  // A job that runs under a cut is recorded as such, whatever the mode has become since.
  if (advice.mode !== "log-only" || !isEmpty(changesFor(candidate, limits, own))) return undefined;
  const recorded = { ...limits, ...changesFor(candidate, limits, stated.advice ?? {}) };
  return isEmpty(changesFor(candidate, recorded, advice)) ? undefined : { changes, advice };
}

/** Never more than the job's own limits. Where no amount is wanted, the job goes back to those. */
export function changesFor(
  { own, job, request }: Candidate,
  from: Limits,
  wanted: Pick<Advice, "seconds" | "memoryBytes">,
): Limits {
  const changes: Limits = {};
  for (const resource of RESOURCES) {
    const most = Math.min(own[resource] ?? 0, request.ceiling?.[resource] ?? Infinity);
    const [present, step] = [from[resource], stepOf(resource, job.memoryForm)];
    if (!most || !present || !step) continue;
    // Slurm rounds a time up to minutes, and engines round memory down.
    const mostSteps = resource === "seconds" ? Math.ceil(most / step) : Math.floor(most / step);
    const amount = step * Math.min(Math.ceil((wanted[resource] ?? most) / step), mostSteps);
    if (amount > present || (amount > 0 && amount <= (1 - LEAST_CUT) * present)) changes[resource] = amount;
  }
  return changes;
}

export function isRaise(changes: Limits, from: Limits): boolean {
  return RESOURCES.some((resource) => (changes[resource] ?? 0) > (from[resource] ?? 0));
}

/** A raise goes only as far as the cluster allows. */
export function withinAllowance(changes: Limits, { limits, job }: Candidate, allowance: Allowance): Limits {
  const allowed: Limits = {};
  for (const resource of RESOURCES) {
    const [amount, present, step] = [changes[resource], limits[resource], stepOf(resource, job.memoryForm)];
    if (!amount || !present || !step) continue;
    const most = Math.max(present, step * Math.floor(allowance[resource] / step));
    if (Math.min(amount, most) !== present) allowed[resource] = Math.min(amount, most);
  }
  return allowed;
}

/** The arguments of `scontrol update`. */
export function settingsOf({ seconds, memoryBytes }: Limits, form: MemoryForm | undefined): string[] {
  const settings = seconds ? [`TimeLimit=${seconds / 60}`] : [];
  const step = stepOf("memoryBytes", form);
  if (memoryBytes && step)
    settings.push(`${form?.per === "cpu" ? "MinMemoryCPU" : "MinMemoryNode"}=${memoryBytes / step}`);
  return settings;
}

export function isEmpty(limits: Limits): boolean {
  return Object.keys(limits).length === 0;
}

/** Slurm takes whole minutes, and whole MiB for each node or CPU. */
function stepOf(resource: keyof Limits, form: MemoryForm | undefined): number | undefined {
  if (resource === "seconds") return 60;
  return form && MEBIBYTE * (form.per === "cpu" ? form.cpusPerNode : 1);
}
