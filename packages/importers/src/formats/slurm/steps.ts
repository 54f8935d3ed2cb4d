import type { Fields } from "../../values/fields.ts";
import { total } from "../../values/records.ts";
import { allocatedCpus, allocatedNodes, count, tres } from "./resources.ts";

/** The batch script, the logins to a job's nodes, and the shell of `salloc`: one task on a node, for the whole job. */
const WHOLE_JOB_STEP = /^(ba|ex|in)/i;

/** What a step's row adds to its job. As a rule, only steps carry memory and disk figures. */
export interface Step {
  /** On its fullest node. Absent if it was not sampled; `most` is absent if the report cannot say. */
  memoryBytes?: { least: number; most?: number };
  /** Absent where the report has no times. */
  span?: [startMs: number, endMs: number];
  lastsWholeJob: boolean;
  state: string;
  exitCode?: string;
  readBytes?: number;
  writeBytes?: number;
}

/** `name` is what follows the dot in the step's id. */
export function readStep(name: string, step: Fields, job: Fields): Step {
  const lastsWholeJob = WHOLE_JOB_STEP.test(name);
  const [start, end] = lastsWholeJob ? [] : [step.time("Start"), step.time("End")];
  return {
    memoryBytes: memoryOf(step, job, lastsWholeJob),
    span: start && end && [start.epochMs, end.epochMs],
    lastsWholeJob,
    state: step.text("State")?.toUpperCase() ?? "",
    exitCode: step.text("ExitCode"),
    readBytes: step.bytes("MaxDiskRead") ?? step.bytes("AveDiskRead"),
    writeBytes: step.bytes("MaxDiskWrite") ?? step.bytes("AveDiskWrite"),
  };
}

/** `MaxRSS` is the largest single task's, and `TRESUsageInTot` the sum over the tasks on all nodes. */
function memoryOf(step: Fields, job: Fields, isOneTask: boolean): Step["memoryBytes"] {
  const taskBytes = step.bytes("MaxRSS") || tres(step, "TRESUsageInMax", "mem") || 0;
  const sumBytes = tres(step, "TRESUsageInTot", "mem");
  if (!taskBytes && !sumBytes) return undefined;
  const nodes = allocatedNodes(step) ?? allocatedNodes(job);
  const least = Math.max(taskBytes, nodes && sumBytes ? sumBytes / nodes : 0);
  if (nodes === 1 && sumBytes) return { least, most: least };

  const tasks = count(step, "NTasks");
  const cpus = allocatedCpus(step) ?? allocatedCpus(job);
  const isOnePerNode = isOneTask || tasks === 1 || (!tasks && cpus !== undefined && cpus === nodes);
  const tasksPerNode = isOnePerNode ? 1 : tasks && nodes && Math.ceil(tasks / nodes);
  if (!tasksPerNode || !taskBytes) return { least };
  return { least, most: Math.max(least, Math.min(taskBytes * tasksPerNode, sumBytes ?? Number.POSITIVE_INFINITY)) };
}

export function hasUnknownMemory(steps: Step[]): boolean {
  return steps.some(({ memoryBytes }) => memoryBytes && memoryBytes.most === undefined);
}

/**
 * The most that the job can have held on one node, which is the safe side to err on: steps that ran together add up.
 * It passes the request only as far as was measured, since that is what makes the advice exceed a request.
 */
export function peakMemoryBytes(steps: Step[], requestedBytes = Number.POSITIVE_INFINITY): number | undefined {
  if (hasUnknownMemory(steps)) return undefined;
  const most = peakOf(steps, (step) => step.memoryBytes?.most ?? 0);
  const least = steps.reduce((peak, step) => Math.max(peak, step.memoryBytes?.least ?? 0), 0);
  return Math.round(Math.max(least, Math.min(most, requestedBytes))) || undefined;
}

function peakOf(steps: Step[], bytesOf: (step: Step) => number): number {
  let [alongside, alone] = [0, 0];
  const changes: [atMs: number, bytes: number][] = [];
  for (const step of steps) {
    const bytes = bytesOf(step);
    if (step.lastsWholeJob) alongside += bytes;
    else alone = Math.max(alone, bytes);
    if (step.span) changes.push([step.span[0], bytes], [step.span[1], -bytes]);
  }
  // Times are whole seconds, so a step that starts as another ends follows it.
  changes.sort(([aMs, aBytes], [bMs, bBytes]) => aMs - bMs || aBytes - bBytes);
  let held = 0;
  return alongside + changes.reduce((peak, [, bytes]) => Math.max(peak, (held += bytes)), alone);
}

export function diskUsage(steps: Step[]) {
  return {
    readBytes: total(steps.map((step) => step.readBytes)),
    writeBytes: total(steps.map((step) => step.writeBytes)),
  };
}
