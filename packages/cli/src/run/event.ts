import { randomUUID } from "node:crypto";
import { availableParallelism, hostname, totalmem } from "node:os";
import { parseRequest, type TaskEventInput } from "@runcast/contract";
import type { Outcome } from "./execute.ts";
import { gatherInputs } from "./inputs.ts";
import { positiveNumber, type RunOptions } from "./options.ts";

/** A scheduler's clock starts before ours, and a sample can miss the last allocation. */
const NEAR_LIMIT = 0.9;

/** Everything about the task that is known before it runs. Throws where the collector would reject it. */
export async function describeTask(options: RunOptions): Promise<TaskEventInput> {
  const seconds = positiveNumber("--limit-seconds", options.limitSeconds);
  const memoryBytes = positiveNumber("--limit-memory-bytes", options.limitMemoryBytes);
  const task = {
    id: options.id ?? randomUUID(),
    workflow: options.workflow,
    task: options.task,
    run: options.run,
    subject: options.subject,
    parents: options.parent,
    version: options.toolVersion,
    limits: seconds || memoryBytes ? { seconds, memoryBytes } : undefined,
    machine: {
      provider: options.provider,
      type: options.machineType,
      host: hostname(),
      vcpus: availableParallelism(),
      memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY),
    },
    inputs: await gatherInputs(options),
  };
  const parsed = parseRequest(task);
  if (!parsed.ok) throw new Error(parsed.reason);
  return task;
}

export function describeEnd(
  outcome: Outcome,
  { limits }: TaskEventInput,
): Pick<TaskEventInput, "status" | "endReason"> {
  const { exitCode, signal, received, durationSeconds, usage } = outcome;
  // A command that is told to stop may tidy up and exit with 0, yet it has not done its work.
  const toldToStop = received.has("SIGINT") || received.has("SIGTERM") || received.has("SIGQUIT");
  if (exitCode === 0 && !toldToStop) return { status: "succeeded" };

  const reached = (used = 0, limit = Number.POSITIVE_INFINITY) => used >= NEAR_LIMIT * limit;
  if ((signal || toldToStop) && reached(durationSeconds, limits?.seconds)) return failed("timeout");
  if (signal === "SIGKILL" && reached(usage.peakMemoryBytes, limits?.memoryBytes)) return failed("memory");
  return toldToStop || received.has("SIGHUP") ? { status: "cancelled" } : failed("error");
}

function failed(endReason: TaskEventInput["endReason"]) {
  return { status: "failed", endReason } as const;
}
