import type { TaskEventInput } from "@runcast/contract";
import { ValueError } from "../../values/errors.ts";
import type { Fields } from "../../values/fields.ts";
import type { Ending } from "../format.ts";
import { peakMemoryBytes, type Step } from "./steps.ts";

const ENDINGS = Object.entries<Ending>({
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
  REQUEUE_HOLD: { status: "cancelled" },
  REQUEUE_FED: { status: "cancelled" },
  SPECIAL_EXIT: { status: "cancelled" },
  RESIZING: { status: "cancelled" },
  REVOKED: { status: "cancelled" },
  RUNNING: { status: "running" },
  SUSPENDED: { status: "running" },
  COMPLETING: { status: "running" },
  PENDING: { status: "queued" },
});

export const STATES = ENDINGS.map(([state]) => state);

/** An exit code is `STATUS:SIGNAL`. A shell exits with 128 plus the signal, of which sacct may show only the signal. */
const KILLED = /^(137|9):|:9$/;
const WARNED = /^(140|12|138|10):|:(12|10)$/;
/** Nextflow asks for its signal 30 seconds before the limit, and Slurm may send that a minute earlier still. */
const WARNING_SECONDS = 90;

export interface Evidence {
  steps: Step[];
  limits?: TaskEventInput["limits"];
  durationSeconds?: number;
}

/** How a job stands. Slurm calls some kills at a limit mere failures. */
export function endingOf(job: Fields, evidence: Evidence): Ending {
  const state = job.has("State") ? (job.text("State") ?? "").toUpperCase() : likelyState(job);
  const [word = ""] = state.split(/[ +]/, 1);
  const found = ENDINGS.find(([name]) => (state.endsWith("+") ? name.startsWith(word) : name === word));
  if (!found) throw new ValueError("State: not one of Slurm's", state);
  const [name, ending] = found;
  if (name !== "FAILED" && name !== "CANCELLED") return ending;
  if (ranOutOfMemory(job, name, evidence)) return { status: "failed", endReason: "memory" };
  return name === "FAILED" && ranOutOfTime(job, evidence) ? { status: "failed", endReason: "timeout" } : ending;
}

function likelyState(job: Fields): string {
  if (job.has("Start") && job.text("Start") === undefined) return job.text("End") ? "CANCELLED" : "PENDING";
  if (job.has("End") && job.text("End") === undefined) return "RUNNING";
  return /[1-9]/.test(job.text("ExitCode") ?? "") ? "FAILED" : "COMPLETED";
}

/** `OverMemoryKill` leaves no state of its own: only a step that was killed, and a job that had reached its request. */
function ranOutOfMemory(job: Fields, state: string, { steps, limits }: Evidence): boolean {
  if (steps.some((step) => step.state.startsWith("OUT_OF_ME"))) return true;
  const requestedBytes = limits?.memoryBytes;
  if (!requestedBytes || (peakMemoryBytes(steps) ?? 0) < requestedBytes) return false;
  if (!job.has("ExitCode")) return state === "FAILED";
  return [job.text("ExitCode"), ...steps.map((step) => step.exitCode)].some((code) => KILLED.test(code ?? ""));
}

/** A job that asks for SIGUSR1 or SIGUSR2 before its limit dies of that signal, and never reaches the limit itself. */
function ranOutOfTime(job: Fields, { limits, durationSeconds = 0 }: Evidence): boolean {
  const isNextflows = job.text("JobName")?.startsWith("nf-") ?? false;
  const isNearLimit = limits?.seconds === undefined ? undefined : durationSeconds >= limits.seconds - WARNING_SECONDS;
  if (!job.has("ExitCode")) return isNextflows && isNearLimit === true;
  return WARNED.test(job.text("ExitCode") ?? "") && (isNearLimit ?? isNextflows);
}
