import { z } from "zod";
import { isObject } from "../../text/json.ts";
import { type Fields, jsonFields, KnownTime } from "../../values/fields.ts";
import { lenient, optionalText } from "../../values/lenient.ts";
import { total } from "../../values/records.ts";
import { parseDocument } from "../documents.ts";
import type { ImportContext, JsonFormat, Outcome } from "../format.ts";
import { attemptRecord } from "../rows.ts";
import { STATES } from "./ending.ts";
import { SACCT_MISSING } from "./job.ts";
import { SlurmJobs } from "./jobs.ts";
import { readStep } from "./steps.ts";

/** Slurm's 32-bit markers for "no value" and "unlimited", which old versions print as they are. */
const MARKERS = [2 ** 32 - 2, 2 ** 32 - 1];

/** Since 23.02 a number that can be absent is `{set, infinite, number}`, and a state is a list with its flags. */
const number = lenient(
  z
    .union([
      z.number(),
      z
        .object({ set: z.literal(true), infinite: z.literal(false).optional(), number: z.number() })
        .transform((n) => n.number),
    ])
    .refine((value) => value >= 0 && value < 2 ** 53 && !MARKERS.includes(value)),
);
const state = lenient(z.union([z.string(), z.array(z.string()).transform(stateAmong)]));
const cpuTime = lenient(z.object({ seconds: z.number(), microseconds: z.number() }));
const moment = lenient(number.refine((seconds = 0) => seconds < 2 ** 32));
const times = z.object({
  submission: moment,
  eligible: moment,
  start: moment,
  end: moment,
  elapsed: number,
  limit: number,
  total: cpuTime,
});
const tresList = lenient(z.array(z.object({ type: z.string(), name: optionalText, count: number })));
const exitCode = lenient(
  z.object({ return_code: number, signal: lenient(z.object({ id: number, signal_id: number })) }),
);
const usage = lenient(z.object({ max: tresList, total: tresList }));

const stepSchema = z.object({
  step: lenient(z.object({ id: z.unknown().optional(), name: optionalText })),
  state,
  exit_code: exitCode,
  time: lenient(times),
  nodes: lenient(z.object({ count: number })),
  tasks: lenient(z.object({ count: number })),
  // Despite their names, `requested` is what `TRESUsageIn` shows, and `consumed` is `TRESUsageOut`.
  tres: lenient(z.object({ requested: usage, consumed: usage, allocated: tresList })),
});

const jobSchema = z.object({
  job_id: z.number(),
  array: lenient(z.object({ job_id: number, task_id: number, task: optionalText })),
  cluster: optionalText,
  name: optionalText,
  user: optionalText,
  account: optionalText,
  partition: optionalText,
  nodes: optionalText,
  allocation_nodes: number,
  submit_line: optionalText,
  comment: lenient(z.object({ job: optionalText })),
  state: z.object({ current: state }),
  exit_code: exitCode,
  time: times,
  required: lenient(z.object({ CPUs: number, memory_per_cpu: number, memory_per_node: number })),
  tres: lenient(z.object({ requested: tresList, allocated: tresList })),
  steps: z.array(stepSchema).nullish(),
});

type Job = z.output<typeof jobSchema>;
type JobStep = z.output<typeof stepSchema>;

/** `sacct --json`. Each job is put under the names of the text form's columns, and then read as that is. */
export const sacctJson: JsonFormat = {
  name: "sacct",
  recognises: (record) => "job_id" in record && isObject(record.time) && isObject(record.state),
  createReader: (context) => {
    const jobs = new SlurmJobs(context);
    return {
      async *read(records, path) {
        for await (const record of records) {
          let outcomes: Iterable<Outcome> | undefined;
          const refusal = attemptRecord(path, record, (value) => {
            const job = parseDocument(jobSchema, value);
            const row = jobRow(job, context);
            const steps = (job.steps ?? []).map((step) => readStep(stepName(step), stepRow(step), row));
            outcomes = jobs.add(path, record.line, row, steps);
          });
          yield* outcomes ?? [refusal];
        }
      },
      finish: () => jobs.finish(),
    };
  },
};

function jobRow({ time, required, tres, steps, state, ...job }: Job, { toWallClockMs }: ImportContext): Fields {
  const exit = exitText(job.exit_code);
  // The id is made of the time as the text form writes it, so that a job counts once whichever form it came in.
  const localTime = (seconds?: number) =>
    seconds ? new KnownTime(seconds * 1000, toWallClockMs(seconds * 1000)) : undefined;
  const [perCpu, perNode] = [required?.memory_per_cpu, required?.memory_per_node];
  const columns = {
    Cluster: job.cluster,
    JobID: arrayTaskOf(job.array) ?? job.job_id,
    JobIDRaw: job.job_id,
    JobName: job.name,
    User: job.user,
    Account: job.account,
    Partition: job.partition ?? "",
    Comment: job.comment?.job,
    SubmitLine: job.submit_line,
    State: state.current ?? "",
    // Slurm 22.05 gives every job that exited by itself the status 0.
    ExitCode: state.current === "FAILED" && exit === "0:0" ? undefined : exit,
    Submit: localTime(time.submission),
    Eligible: time.eligible === undefined ? undefined : (localTime(time.eligible) ?? "Unknown"),
    Start: localTime(time.start),
    End: time.end || undefined,
    ElapsedRaw: time.elapsed,
    TimelimitRaw: time.limit || undefined,
    ReqCPUS: required?.CPUs,
    ReqMem: perNode ? `${perNode}n` : perCpu ? `${perCpu}c` : undefined,
    NNodes: job.allocation_nodes,
    NodeList: job.nodes,
    ReqTRES: tresText(tres?.requested),
    AllocTRES: tresText(tres?.allocated),
    TotalCPU: secondsOf(time.total) || total((steps ?? []).map((step) => secondsOf(step.time?.total))),
  };
  return jsonFields(columns, SACCT_MISSING);
}

/** As the text form writes it: `12_3`, or `12_[4-9]` for the tasks that still wait. */
function arrayTaskOf(array: Job["array"]): string | undefined {
  const task = array?.task ? `[${array.task}]` : array?.task_id;
  return array?.job_id && task !== undefined ? `${array.job_id}_${task}` : undefined;
}

/** The text form shows a flag such as `REQUEUED` in place of the state that it modifies. */
function stateAmong([base, ...flags]: string[]): string | undefined {
  return flags.find((flag) => flag !== "COMPLETING" && STATES.includes(flag)) ?? base;
}

/** By version, a step's id is `0`, `"batch"`, `"26.batch"` or `{job_id, step_id}`. */
function stepName({ step }: JobStep): string {
  const id = isObject(step?.id) ? step.id.step_id : step?.id;
  return typeof id === "string" || typeof id === "number" ? (String(id).split(".").at(-1) ?? "") : (step?.name ?? "");
}

function stepRow({ state, exit_code, time, nodes, tasks, tres }: JobStep): Fields {
  const disk = (list?: z.output<typeof tresList>) => list?.find(({ type }) => type === "fs")?.count;
  const columns = {
    State: state,
    ExitCode: exitText(exit_code),
    Start: time?.start || undefined,
    End: time?.end || undefined,
    NNodes: nodes?.count,
    NTasks: tasks?.count,
    AllocTRES: tresText(tres?.allocated),
    TRESUsageInMax: tresText(tres?.requested?.max),
    TRESUsageInTot: tresText(tres?.requested?.total),
    MaxDiskRead: disk(tres?.requested?.max),
    MaxDiskWrite: disk(tres?.consumed?.max),
  };
  return jsonFields(columns, SACCT_MISSING);
}

function tresText(list: z.output<typeof tresList>): string | undefined {
  return list?.map(({ type, name, count = 0 }) => `${type}${name ? `/${name}` : ""}=${count}`).join(",");
}

function exitText(exit: z.output<typeof exitCode>): string | undefined {
  return exit && `${exit.return_code ?? 0}:${exit.signal?.id ?? exit.signal?.signal_id ?? 0}`;
}

function secondsOf(time: z.output<typeof cpuTime>): number | undefined {
  return time && time.seconds + time.microseconds / 1e6;
}
