import type { TaskEventInput } from "@runcast/contract";
import { isObject } from "../../text/json.ts";
import { ValueError } from "../../values/errors.ts";
import type { Fields, Time } from "../../values/fields.ts";
import { digest, known } from "../../values/records.ts";
import { ZONE_STEP_MS } from "../../values/time-zone.ts";
import { timeline } from "../../values/timeline.ts";
import { tidy } from "../../values/units.ts";
import type { JobNames } from "../format.ts";
import { reasonOf } from "../kills.ts";
import { batchJobOf, jobNameOf } from "./jobs.ts";

export const NEXTFLOW_MISSING = /^(-|null)$/;
const MILLISECOND = 0.001;

const STATUSES = new Map<string, TaskEventInput["status"]>([
  ["COMPLETED", "succeeded"],
  ["CACHED", "succeeded"],
  ["FAILED", "failed"],
  ["ABORTED", "cancelled"],
  ["RUNNING", "running"],
]);

/** 128 plus SIGUSR2, which Nextflow has schedulers send before the time limit. */
const WARNED_OF_LIMIT = "140";

export const STUB_RUN = "a stub run, whose tasks do not do their work";

/** By what a workflow run's metadata says of it. */
export function isStubRun(workflow: unknown): boolean {
  if (!isObject(workflow)) return false;
  return (
    workflow.stubRun === true || (typeof workflow.commandLine === "string" && STUB_OPTION.test(workflow.commandLine))
  );
}

const STUB_OPTION = /\s-stub(-run)?(?!\S|\s+false)/;

/** A task's hash is the same in its trace, its report, its weblog and Seqera Platform. */
export function mergeKeyOf({ id, task }: TaskEventInput, trace?: Fields): string {
  return `nextflow ${task} ${trace?.text("hash")?.toLowerCase() ?? id.split("@", 1)[0]}`;
}

/** A trace record, from the trace file or the weblog. Only the fields named here are ever read. */
export function nextflowEvent(trace: Fields): TaskEventInput {
  const { task, subject } = namesOf(trace);
  const status = statusOf(trace);
  // A raw time of zero has not come yet.
  const [submit, start, complete] = ["submit", "start", "complete"].map((name) =>
    trace.text(name) === "0" ? undefined : trace.time(name),
  );
  if (status === "cancelled" && !start && trace.text("realtime") === undefined) {
    throw new ValueError("aborted with no time recorded");
  }
  const spec = {
    id: idOf(trace, task, subject, submit ?? start ?? complete),
    task,
    subject,
    status,
    version: trace.text("container"),
    limits: known({ seconds: trace.seconds("time", MILLISECOND), memoryBytes: trace.bytes("memory") }),
    machine: known({ type: trace.text("machine_type"), host: trace.text("hostname") }),
    queue: known({ partition: trace.text("queue"), jobId: trace.text("native_id") }),
    batchJob: batchJobOf(jobNameOf(task), trace.text("native_id"), "engine"),
    inputs: known({ cpus: trace.number("cpus"), queue: trace.text("queue") }),
  };
  const [submittedMs, startedMs] = [submit?.epochMs, start?.epochMs];
  if (status === "running") return Object.assign(spec, timeline({ submittedMs, startedMs }));

  const durationSeconds = trace.seconds("realtime", MILLISECOND);
  if (durationSeconds === undefined && status === "succeeded" && !(start && complete)) {
    throw new ValueError("no realtime, nor both start and complete");
  }
  const finishedMs = complete?.epochMs ?? endOf(submit, trace.seconds("duration", MILLISECOND));
  return Object.assign(spec, timeline({ submittedMs, startedMs, finishedMs, durationSeconds }), {
    endReason: status === "failed" ? failureOf(trace, durationSeconds, spec.limits?.seconds) : undefined,
    ignored: trace.text("error_action") === "IGNORE" || undefined,
    usage: usageOf(trace, durationSeconds),
  });
}

function failureOf(trace: Fields, seconds?: number, limitSeconds?: number): TaskEventInput["endReason"] {
  const exit = trace.text("exit");
  return exit === WARNED_OF_LIMIT ? "timeout" : reasonOf({ exit: Number(exit), seconds, limitSeconds });
}

function namesOf(trace: Fields): JobNames {
  const name = trace.text("name") ?? "";
  const bracket = name.indexOf(" (");
  const task = trace.text("process") ?? (bracket < 0 ? name : name.slice(0, bracket));
  if (!task) throw new ValueError("no process or name");
  const bracketed = bracket < 0 ? undefined : name.slice(bracket + 2).replace(/\)$/, "");
  // A task without a tag has its running number in the bracket.
  return { task, subject: trace.has("tag") ? trace.text("tag") : bracketed || undefined };
}

function statusOf(trace: Fields): TaskEventInput["status"] {
  const word = trace.text("status")?.toUpperCase();
  if (word === undefined) {
    if (trace.has("exit")) return trace.text("exit") === "0" ? "succeeded" : "failed";
    if (trace.has("status")) throw new ValueError("the status is missing");
    return "succeeded";
  }
  if (word === "NEW" || word === "SUBMITTED") throw new ValueError("not started");
  // A cached row repeats the earlier run's record, id included, so it counts only if that run is not known yet.
  if (word === "CACHED" && trace.text("realtime") === undefined) throw new ValueError("cached, with no time recorded");
  const status = STATUSES.get(word);
  if (!status) throw new ValueError("status: not one of Nextflow's", word);
  return status;
}

/**
 * The hash has only 32 bits and returns when a work folder is deleted, so the submit time is added. Only its place
 * in the quarter hour is used: that is the same in every zone, in readable and raw traces and in the weblog.
 */
function idOf(trace: Fields, task: string, subject?: string, submit?: Time): string {
  const hash = trace.text("hash")?.toLowerCase();
  if (hash && submit) return `${hash}@${submit.wallClockMs % ZONE_STEP_MS}`;
  const measured = [trace.seconds("realtime", MILLISECOND), trace.number("%cpu"), trace.bytes("rchar")];
  const place = hash ?? (submit ? submit.wallClockMs % ZONE_STEP_MS : trace.text("task_id"));
  return digest([task, subject, place, trace.text("native_id"), measured]);
}

function endOf(submit?: Time, secondsSinceSubmit?: number): number | undefined {
  return submit && secondsSinceSubmit !== undefined
    ? submit.epochMs + Math.round(secondsSinceSubmit * 1000)
    : undefined;
}

function usageOf(trace: Fields, durationSeconds?: number): TaskEventInput["usage"] {
  const cpuPercent = trace.number("%cpu") ?? trace.number("pcpu");
  const hasCpu = cpuPercent !== undefined && durationSeconds !== undefined;
  return known({
    cpuSeconds: hasCpu ? tidy((cpuPercent / 100) * durationSeconds) : undefined,
    // Zero means that the task ended before its memory was first sampled.
    peakMemoryBytes: (trace.bytes("peak_rss") ?? trace.bytes("rss")) || undefined,
    readBytes: trace.bytes("rchar") ?? trace.bytes("read_bytes"),
    writeBytes: trace.bytes("wchar") ?? trace.bytes("write_bytes"),
  });
}
