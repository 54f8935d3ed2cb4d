import type { TaskEventInput } from "@runcast/contract";
import { headLines, linesOf } from "../text/lines.ts";
import { ValueError } from "../values/errors.ts";
import { type Fields, jsonFields } from "../values/fields.ts";
import { known } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import type { Ending, TextFormat } from "./format.ts";
import { attempt } from "./rows.ts";

const RECORD = /^\d\d\/\d\d\/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?;([A-Za-z]);([^;]*);(.*)$/s;
/** A quoted value is passed over whole, since it may hold what looks like a key. */
const KEY_OR_QUOTED = /(?:^| )([\w.-]{1,100})=("[^"]*"|'[^']*')?/g;

/** OpenPBS's own statuses for a job that it killed. Torque's are told by what the job had used. */
const KILLS = new Map<number | undefined, TaskEventInput["endReason"]>([
  [-26, "memory"],
  [-27, "memory"],
  [-29, "timeout"],
]);
/** 256 plus SIGTERM, which `qdel` sends. */
const DELETED = 271;

/** The accounting logs of PBS Professional, OpenPBS and Torque. */
export const pbs: TextFormat = {
  name: "pbs",
  recognises: (source) => headLines(source, 5).some(({ text }) => RECORD.test(text)),
  createReader: ({ options }) => ({
    async *read(source, path) {
      for await (const { line, text } of linesOf(source)) {
        yield attempt(path, line, () => {
          const [, type, jobId = "", message = ""] = RECORD.exec(text) ?? [];
          if (!type) throw new ValueError("not a record of PBS's accounting");
          // E is a job's end, and R the end of an attempt that will be run again.
          if (type !== "E" && type !== "R") throw new ValueError("not the end of a job");
          return pbsEvent(jobId, attributesIn(message), type === "R", options.task);
        });
      }
    },
  }),
};

/** A value runs up to the next key, since Torque does not quote the spaces in a job's name. */
function attributesIn(message: string): Fields {
  const keys = [...message.matchAll(KEY_OR_QUOTED)];
  const attributes = keys.map(({ 0: whole, 1: key, 2: quoted, index }, at) => {
    return [key, quoted?.slice(1, -1) ?? message.slice(index + whole.length, keys[at + 1]?.index).trim()];
  });
  return jsonFields(Object.fromEntries(attributes), /^(None|_pbs_project_default)$/);
}

function pbsEvent(jobId: string, job: Fields, isRerun: boolean, unnamedTask = "job"): TaskEventInput {
  if (jobId.includes("[]")) throw new ValueError("an array as a whole; its jobs have their own records");
  const start = job.text("start") === "0" ? undefined : job.time("start");
  if (!start) throw new ValueError("not started");
  const hosts = new Set(
    job
      .text("exec_host")
      ?.split("+")
      .map((slot) => slot.split("/", 1)[0]),
  );
  const nodes = hosts.size || job.number("Resource_List.nodect");
  const durationSeconds = job.seconds("resources_used.walltime");
  const limitSeconds = job.seconds("Resource_List.walltime");
  const [usedBytes, requestedBytes] = [job.bytes("resources_used.mem"), job.bytes("Resource_List.mem")];
  const name = job.text("jobname") ?? unnamedTask;
  const arrayIndex = /\[(\d+)\]/.exec(jobId)?.[1];
  return {
    // Job numbers wrap around, and a job that is run again keeps its own.
    id: `${jobId}@${start.epochMs / 1000}`,
    // Torque adds the index to the name of each job in an array.
    task: arrayIndex && name.endsWith(`-${arrayIndex}`) ? name.slice(0, -arrayIndex.length - 1) : name,
    ...(isRerun
      ? { status: "cancelled" }
      : endingOf(job.number("Exit_status"), [durationSeconds, limitSeconds], [usedBytes, requestedBytes])),
    // PBS gives memory as a sum over the nodes. A request is shared out evenly, but what was used may not be.
    limits: known({
      seconds: limitSeconds,
      memoryBytes: (requestedBytes && nodes && Math.round(requestedBytes / nodes)) || undefined,
    }),
    machine: known({ host: (hosts.size === 1 && [...hosts][0]) || undefined }),
    inputs: known({
      user: job.text("user"),
      account: job.text("account") ?? job.text("project"),
      queue: job.text("queue"),
      cpus: job.number("Resource_List.ncpus") ?? job.number("total_execution_slots"),
      nodes,
      gpus: job.number("Resource_List.ngpus") || undefined,
    }),
    ...timeline({
      submittedMs: job.time("qtime")?.epochMs,
      startedMs: start.epochMs,
      finishedMs: job.time("end")?.epochMs,
      durationSeconds,
    }),
    usage: known({
      cpuSeconds: job.seconds("resources_used.cput") || undefined,
      peakMemoryBytes: (nodes === 1 && usedBytes) || undefined,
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
