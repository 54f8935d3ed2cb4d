import { isObject } from "../../text/json.ts";
import { headLines, linesOf } from "../../text/lines.ts";
import { Fields } from "../../values/fields.ts";
import type { ImportContext, JsonFormat, Outcome, TextFormat } from "../format.ts";
import { PBS_MISSING, pbsOutcome } from "./job.ts";

type Attributes = Record<string, unknown>;

/** `qstat -x -f -F json`, the history that a user can get without the server's logs. */
export const qstatJson: JsonFormat = {
  name: "pbs",
  recognises: (record) => "pbs_version" in record || "pbs_server" in record || isObject(record.Jobs),
  createReader: (context) => ({
    async *read(records, path) {
      for await (const record of records) {
        const { line } = record;
        if (!record.ok) yield { path, line, skipped: record.reason };
        const jobs = record.ok && isObject(record.value) && isObject(record.value.Jobs) ? record.value.Jobs : {};
        for (const [jobId, job] of Object.entries(jobs)) {
          if (isObject(job)) yield outcomeOf(path, line, jobId, flattened(job), context);
        }
      }
    },
  }),
};

function flattened(job: Attributes): Attributes {
  const members = (name: string) =>
    Object.entries(isObject(job[name]) ? job[name] : {}).map(([member, value]) => [`${name}.${member}`, value]);
  return { ...job, ...Object.fromEntries([...members("Resource_List"), ...members("resources_used")]) };
}

const JOB_HEADING = /^Job Id: (\S+)/;

/** `qstat -x -f`, which is all that Torque has. A long value goes on in lines that begin with a tab. */
export const qstatText: TextFormat = {
  name: "pbs",
  recognises: (source) => headLines(source, 5).some(({ text }) => JOB_HEADING.test(text)),
  createReader: (context) => ({
    async *read(source, path) {
      let job: { line: number; id: string; attributes: Map<string, string> } | undefined;
      let latest = "";
      const close = () => (job ? [outcomeOf(path, job.line, job.id, Object.fromEntries(job.attributes), context)] : []);
      for await (const { line, text } of linesOf(source)) {
        const [, id] = JOB_HEADING.exec(text) ?? [];
        const [, name, value = ""] = /^ +([\w.]+) = (.*)/.exec(text) ?? [];
        if (id) {
          yield* close();
          job = { line, id, attributes: new Map() };
        } else if (name) job?.attributes.set((latest = name), value.trim());
        else if (text.startsWith("\t")) job?.attributes.set(latest, (job.attributes.get(latest) ?? "") + text.trim());
      }
      yield* close();
    },
  }),
};

/** Finished, a finished job of an array, and Torque's completed. */
const ENDED = /^[FXC]$/;
/** Running, exiting, and suspended in either way. */
const STARTED = /^[RESU]$/;

function outcomeOf(path: string, line: number, jobId: string, job: Attributes, context: ImportContext): Outcome {
  const state = typeof job.job_state === "string" ? job.job_state : "F";
  if (!ENDED.test(state) && !STARTED.test(state)) return { path, line, skipped: "not started" };
  const start = job.stime ?? job.start_time;
  const inAccountingTerms: Attributes = {
    ...job,
    jobname: job.Job_Name,
    user: job.euser ?? (typeof job.Job_Owner === "string" ? job.Job_Owner.split("@", 1)[0] : undefined),
    account: job.Account_Name,
    start,
    end: job.obittime ?? job.comp_time ?? (start ? undefined : job.mtime),
    Exit_status: job.Exit_status ?? job.exit_status,
  };
  const notation = { decimal: "point", kilobyte: 1024, missing: PBS_MISSING, toEpochMs: context.toEpochMs } as const;
  const attributes = new Fields((name) => inAccountingTerms[name], notation);
  const status = STARTED.test(state) ? "running" : undefined;
  return pbsOutcome(path, line, { jobId, attributes, status }, context.options.task);
}
