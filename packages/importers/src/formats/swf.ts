import type { TaskEventInput } from "@runcast/contract";
import { headLines, linesOf } from "../text/lines.ts";
import { ValueError } from "../values/errors.ts";
import { MAX_VALUE_CHARACTERS } from "../values/fields.ts";
import { parseNumber } from "../values/numbers.ts";
import { digest, known } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import { tidy } from "../values/units.ts";
import type { ImportContext, TextFormat } from "./format.ts";
import { attempt } from "./rows.ts";

const FIELDS = [
  "job",
  "submit",
  "wait",
  "runSeconds",
  "processors",
  "cpuSeconds",
  "kilobytes",
  "requestedProcessors",
  "requestedSeconds",
  "requestedKilobytes",
  "status",
  "user",
  "group",
  "executable",
  "queue",
  "partition",
  "precedingJob",
  "thinkSeconds",
] as const;

type Job = Partial<Record<(typeof FIELDS)[number], number>>;

/** What the header says. */
interface Log {
  startSeconds?: number;
  cluster?: string;
}

const STATUSES = new Map<number, TaskEventInput["status"]>([
  [0, "failed"],
  [1, "succeeded"],
  [5, "cancelled"],
]);

const isComment = (text: string) => /^\s*[;#]/.test(text);

/** The Standard Workload Format of the Parallel Workloads Archive. */
export const swf: TextFormat = {
  name: "swf",
  recognises: (source) =>
    headLines(source, 5000).some(({ text }, at, lines) => {
      if (isComment(text)) return /^\s*;\s*(UnixStartTime|MaxProcs|MaxJobs):/i.test(text);
      // Below a header of as many names, the numbers are some other table.
      const above = lines[at - 1]?.text ?? ";";
      const isFirstRow = isComment(above) || (at < 5 && above.split(/\s+/).length < FIELDS.length);
      return isFirstRow && /^\s*(-?\d[\d.]*\s+){17}-?\d/.test(text);
    }),
  createReader: (context) => ({
    async *read(source, path) {
      const log: Log = {};
      for await (const { line, text } of linesOf(source)) {
        if (!isComment(text)) yield attempt(path, line, () => swfEvent(jobOf(text, context), log, context));
        const start = /^\s*;\s*UnixStartTime:\s*(\d+)/i.exec(text)?.[1];
        if (start) log.startSeconds = Number(start);
        log.cluster ??= /^\s*;\s*Computer:\s*(\S.{0,99})/i.exec(text)?.[1]?.trim();
      }
    },
  }),
};

function jobOf(text: string, { note }: ImportContext): Job {
  const cells = (text.split(";", 1)[0] ?? "").trim().split(/\s+/, FIELDS.length + 1);
  if (cells.length < FIELDS.length) throw new ValueError(`fewer than ${FIELDS.length} fields`);
  const job: Job = {};
  FIELDS.forEach((name, at) => {
    const cell = cells[at] ?? "";
    const value = cell.length > MAX_VALUE_CHARACTERS ? undefined : parseNumber(cell, "point");
    if (value === undefined) throw new ValueError(`field ${at + 1}: not a number`, cell);
    job[name] = value < 0 ? undefined : value;
  });
  if (cells.length === FIELDS.length) return job;
  note(
    "a dialect of SWF with extra fields: CPU time, memory and preceding jobs were left out, as their meaning varies",
  );
  return { ...job, cpuSeconds: undefined, requestedKilobytes: undefined, precedingJob: undefined };
}

function swfEvent(
  job: Job,
  { startSeconds: logStartSeconds, cluster }: Log,
  { options, note }: ImportContext,
): TaskEventInput {
  if (job.status === undefined) note("SWF jobs of unknown status were taken to have succeeded");
  const status = STATUSES.get(job.status ?? 1);
  if (!status) throw new ValueError("status is not 0, 1 or 5: part of a job, which has a line of its own");
  const durationSeconds = job.runSeconds;
  const hasStarted = status !== "cancelled" || Boolean(durationSeconds);
  if (hasStarted && durationSeconds === undefined) throw new ValueError("no run time");
  if (!hasStarted && (job.submit === undefined || job.wait === undefined)) throw new ValueError("not started");

  const submittedMs = job.submit === undefined ? undefined : ((logStartSeconds ?? 0) + job.submit) * 1000;
  // The wait of a job that never started lasts until it was cancelled.
  const leftQueueMs = submittedMs === undefined ? undefined : submittedMs + (job.wait ?? 0) * 1000;
  const processors = job.requestedProcessors ?? job.processors;
  const ranOut = job.requestedSeconds && (durationSeconds ?? 0) >= job.requestedSeconds;
  return {
    // Without a header, nothing but the job itself tells one log from another.
    id: `${logStartSeconds || digest([job.submit, job.wait, job.runSeconds, job.user])}/${job.job}`,
    task: job.executable === undefined ? (options.task ?? "job") : `executable-${job.executable}`,
    parents: logStartSeconds && job.precedingJob ? [`${logStartSeconds}/${job.precedingJob}`] : undefined,
    status,
    endReason: status === "succeeded" ? undefined : ranOut ? "timeout" : status === "failed" ? "error" : undefined,
    ...timeline({
      submittedMs: job.wait === undefined ? undefined : submittedMs,
      ...(hasStarted ? { startedMs: leftQueueMs, durationSeconds } : { finishedMs: leftQueueMs }),
    }),
    queue: known({ cluster, partition: (job.partition ?? job.queue)?.toString() }),
    limits: known({
      seconds: job.requestedSeconds || undefined,
      memoryBytes: product(job.requestedKilobytes, processors && processors * 1024) || undefined,
    }),
    inputs: known({
      processors,
      user: job.user?.toString(),
      group: job.group?.toString(),
      queue: job.queue?.toString(),
      partition: job.partition?.toString(),
    }),
    usage: hasStarted ? known({ cpuSeconds: product(job.cpuSeconds, job.processors) }) : undefined,
  };
}

function product(perProcessor?: number, processors?: number): number | undefined {
  return perProcessor === undefined || processors === undefined ? undefined : tidy(perProcessor * processors);
}
