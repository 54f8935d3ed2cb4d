import {
  type Parsed,
  parseWith,
  refusal,
  type TaskEventInput,
  taskSpecSchema,
  usageSchema,
  withoutNulls,
} from "@runcast/contract";
import { z } from "zod";
import { instantMs, parseTime } from "../../values/dates.ts";
import { parsePythonStrings } from "../../values/python-literals.ts";
import { known, total } from "../../values/records.ts";

/** Producers disagree on the facets' types, and an odd facet is no reason to lose a run. */
const lenient = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const name = z.string().min(1).max(1000);
const amount = lenient(z.number().nonnegative());

/** The format demands a zone. A time without one is read as UTC, which leaves durations right. */
const epochMs = z
  .string()
  .max(50)
  .transform((text) => (/^\d{4}-.*:/.test(text) ? instantMs(parseTime(text)) : undefined))
  .pipe(z.number({ error: "expected an ISO 8601 time" }));

const statistics = lenient(z.object({ size: amount, rowCount: amount, fileCount: amount }));
const dataset = z.object({
  namespace: lenient(z.string()),
  name: lenient(z.string()),
  inputFacets: lenient(z.object({ inputStatistics: statistics })),
  outputFacets: lenient(z.object({ outputStatistics: statistics })),
});

/** Our own facet is strict: whoever sends it wants to hear of a mistake. */
const ownFacet = z.preprocess(
  (facet) => withoutNulls(facet) ?? undefined,
  taskSpecSchema
    .pick({ subject: true, parents: true, version: true, limits: true, machine: true, inputs: true })
    .extend({ usage: usageSchema.optional() })
    .optional(),
);

const dagRun = lenient(z.object({ dag_id: name, run_id: name }));
const runReference = lenient(z.object({ runId: name }));
const airflowFacet = z.object({
  dagRun,
  task: lenient(
    z.object({
      queue: lenient(name),
      execution_timeout: lenient(
        z.union([z.number(), z.string().transform(Number.parseFloat)]).pipe(z.number().positive()),
      ),
      upstream_task_ids: lenient(z.union([z.array(name), z.string().transform(parsePythonStrings)])),
    }),
  ),
  taskInstance: lenient(z.object({ queued_dttm: lenient(epochMs), rendered_map_index: lenient(name) })),
});

/** The fields that are kept. Messages also carry source code, SQL and configuration, which parsing drops. */
const messageSchema = z.object({
  eventType: z.string(),
  eventTime: epochMs,
  producer: lenient(z.string()),
  run: z.object({
    runId: name,
    facets: z
      .object({
        parent: lenient(z.object({ run: runReference, root: lenient(z.object({ run: runReference })) })),
        nominalTime: lenient(z.object({ nominalStartTime: epochMs, nominalEndTime: epochMs })),
        airflow: lenient(airflowFacet),
        airflowDagRun: lenient(z.object({ dagRun })),
        runcast: ownFacet.optional(),
      })
      .nullish(),
  }),
  job: z.object({
    namespace: name,
    name,
    facets: z
      .object({
        jobType: lenient(z.object({ integration: z.string() })),
        sourceCodeLocation: lenient(z.object({ version: name })),
        runcast: ownFacet.optional(),
      })
      .nullish(),
  }),
  inputs: lenient(z.array(dataset)),
  outputs: lenient(z.array(dataset)),
});

type Message = z.output<typeof messageSchema>;
type Statistics = NonNullable<z.output<typeof statistics>>;

/** What is kept of a run's start or end, until the other half arrives. */
export interface RunHalf {
  status: NonNullable<TaskEventInput["status"]>;
  timeMs: number;
  submittedMs?: number;
  spec: Pick<TaskEventInput, "run" | "subject" | "parents" | "version" | "limits" | "machine" | "inputs"> & {
    id: string;
    workflow: string;
    task: string;
  };
  /** The job names of the upstream tasks in the same workflow run. */
  upstream?: string[];
  usage?: TaskEventInput["usage"];
}

const STATUSES = new Map<unknown, RunHalf["status"]>([
  ["START", "running"],
  ["COMPLETE", "succeeded"],
  ["FAIL", "failed"],
  ["ABORT", "cancelled"],
]);

/** Gives `undefined` for a valid message that neither starts nor ends a run. A refusal never quotes the message. */
export function readLineageMessage(value: Record<string, unknown>): Parsed<RunHalf | undefined> {
  const status = STATUSES.get(typeof value.eventType === "string" ? value.eventType.toUpperCase() : undefined);
  if (!("eventTime" in value)) return refusal("an OpenLineage event needs it", "eventTime");
  if (!status || !value.run) return { ok: true, value: undefined };
  const parsed = parseWith(messageSchema, value);
  return parsed.ok ? { ok: true, value: halfOf(parsed.value, status) } : parsed;
}

function halfOf(message: Message, status: RunHalf["status"]): RunHalf {
  const { run, job } = message;
  const { airflow, nominalTime } = run.facets ?? {};
  const { usage, inputs, ...own } = { ...job.facets?.runcast, ...run.facets?.runcast };
  const read = totals(message.inputs, ({ inputFacets }) => inputFacets?.inputStatistics);
  const written = totals(message.outputs, ({ outputFacets }) => outputFacets?.outputStatistics);
  const intervalSeconds = nominalTime && (nominalTime.nominalEndTime - nominalTime.nominalStartTime) / 1000;
  const dagId = airflow?.dagRun?.dag_id;
  return {
    status,
    timeMs: message.eventTime,
    submittedMs: airflow?.taskInstance?.queued_dttm,
    spec: {
      id: run.runId,
      workflow: job.namespace,
      task: taskOf(message),
      run: workflowRunOf(message),
      subject: airflow?.taskInstance?.rendered_map_index,
      version: job.facets?.sourceCodeLocation?.version,
      limits: known({ seconds: airflow?.task?.execution_timeout }),
      inputs: known({
        ...read,
        queue: airflow?.task?.queue,
        intervalSeconds,
        ...job.facets?.runcast?.inputs,
        ...inputs,
      }),
      ...own,
    },
    upstream: dagId
      ? airflow?.task?.upstream_task_ids?.slice(0, MAX_UPSTREAM_JOBS).map((id) => `${dagId}.${id}`)
      : undefined,
    usage: known({ readBytes: read.bytes, writeBytes: written.bytes, ...usage }),
  };
}

const MAX_UPSTREAM_JOBS = 1000;
const PER_RUN_NUMBER = /[_.-]?([0-9a-f]{8}([_-][0-9a-f]{4}){3}[_-][0-9a-f]{12}|\d{4}[_-]\d\d[_-]\d\d|\d{8,})/gi;

/** Spark names a job after its output path, which often holds a time or an id. */
function taskOf({ job, producer }: Message): string {
  const isSpark = /spark/i.test(job.facets?.jobType?.integration ?? producer ?? "");
  return (isSpark && job.name.replace(PER_RUN_NUMBER, "")) || job.name;
}

function workflowRunOf({ run: { runId, facets } }: Message): string {
  const dag = facets?.airflow?.dagRun ?? facets?.airflowDagRun?.dagRun;
  return dag
    ? `${dag.dag_id}/${dag.run_id}`
    : (facets?.parent?.root?.run?.runId ?? facets?.parent?.run?.runId ?? runId);
}

/** A dataset that is listed twice counts once, with its latest figures. */
function totals(datasets: Message["inputs"], statisticsOf: (set: z.output<typeof dataset>) => Statistics | undefined) {
  const latest = new Map<string, Statistics>();
  for (const set of datasets ?? []) {
    const figures = statisticsOf(set);
    if (figures) latest.set(JSON.stringify([set.namespace, set.name]), figures);
  }
  const sum = (field: keyof Statistics) => total([...latest.values()].map((figures) => figures[field]));
  return { bytes: sum("size"), rows: sum("rowCount"), files: sum("fileCount") };
}
