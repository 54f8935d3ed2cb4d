import { type Parsed, parseWith, refusal, taskSpecSchema, usageSchema, withoutNulls } from "@runcast/contract";
import { z } from "zod";
import { isoTimeMs, lenient, nameText, optionalAmount, optionalText } from "../../values/lenient.ts";
import { known, total } from "../../values/records.ts";
import { dbtMode, dbtTaskName } from "../dbt.ts";
import { reasonOf } from "../kills.ts";
import { airflowJobFacet, airflowRunFacets, dagGraph, skippedTasks } from "./airflow.ts";
import type { RunHalf } from "./half.ts";

const statistics = lenient(z.object({ size: optionalAmount, rowCount: optionalAmount, fileCount: optionalAmount }));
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
    .extend({ usage: usageSchema.optional(), skipped: z.boolean().optional() })
    .optional(),
);

const runReference = lenient(z.object({ runId: nameText }));
const parentFacet = z.object({
  run: runReference,
  job: lenient(z.object({ name: z.string() })),
  root: lenient(z.object({ run: runReference })),
});

/** The fields that are kept. Messages also carry source code, SQL and configuration, which parsing drops. */
const messageSchema = z.object({
  eventType: z.string(),
  eventTime: isoTimeMs,
  producer: lenient(z.string()),
  run: z.object({
    runId: nameText,
    facets: z
      .object({
        parent: lenient(parentFacet),
        nominalTime: lenient(z.object({ nominalStartTime: isoTimeMs, nominalEndTime: isoTimeMs })),
        tags: lenient(z.object({ tags: z.array(z.object({ key: optionalText, value: optionalText })) })),
        errorMessage: lenient(z.object({ message: z.string().transform((message) => reasonOf({ message })) })),
        dbt_run: lenient(z.object({ full_refresh: lenient(z.boolean()) })),
        ...airflowRunFacets,
        runcast: ownFacet.optional(),
      })
      .nullish(),
  }),
  job: z.object({
    namespace: nameText,
    name: nameText,
    facets: z
      .object({
        jobType: lenient(z.object({ integration: optionalText, jobType: optionalText })),
        sourceCodeLocation: lenient(z.object({ version: nameText })),
        dbt_node: lenient(z.object({ database: optionalText, schema: optionalText })),
        airflow: airflowJobFacet,
        runcast: ownFacet.optional(),
      })
      .nullish(),
  }),
  inputs: lenient(z.array(dataset)),
  outputs: lenient(z.array(dataset)),
});

type Message = z.output<typeof messageSchema>;
type Statistics = NonNullable<z.output<typeof statistics>>;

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
  if (!parsed.ok) return parsed;
  const isLeftToLauncher = status !== "running" && isLaunchedApplication(parsed.value);
  return { ok: true, value: isLeftToLauncher ? undefined : halfOf(parsed.value, status) };
}

/** Only whoever launched a Spark application sees its exit status. `runcast spark-submit` says that it will report it. */
function isLaunchedApplication({ run, job }: Message): boolean {
  const isTagged = run.facets?.tags?.tags.some(({ key, value }) => key === "runcast_end" && value === "launcher");
  return isTagged === true && job.facets?.jobType?.jobType === "APPLICATION";
}

type Engine = "airflow" | "dbt" | "spark" | undefined;

function engineOf({ run, job, producer }: Message): Engine {
  if (run.facets?.airflowDagRun || run.facets?.airflowState) return "airflow";
  const integration = job.facets?.jobType?.integration ?? producer ?? "";
  const named = (["spark", "dbt", "airflow"] as const).find((engine) => integration.toLowerCase().includes(engine));
  return named ?? (run.facets?.airflow && "airflow");
}

function halfOf(message: Message, status: RunHalf["status"]): RunHalf {
  const { run, job } = message;
  const { airflow, nominalTime, dbt_run: dbt } = run.facets ?? {};
  const engine = engineOf(message);
  const { usage, inputs, skipped, ...own } = { ...job.facets?.runcast, ...run.facets?.runcast };
  const read = totals(message.inputs, ({ inputFacets }) => inputFacets?.inputStatistics);
  const written = totals(message.outputs, ({ outputFacets }) => outputFacets?.outputStatistics);
  const intervalSeconds = nominalTime && (nominalTime.nominalEndTime - nominalTime.nominalStartTime) / 1000;
  const workflowRun = workflowRunOf(message, engine);
  return {
    status,
    timeMs: message.eventTime,
    endReason: run.facets?.errorMessage?.message,
    submittedMs: airflow?.taskInstance?.queued_dttm,
    spec: {
      id: run.runId,
      workflow: job.namespace,
      task: taskOf(message, engine),
      ...workflowRun,
      subject: airflow?.taskInstance?.rendered_map_index,
      version: job.facets?.sourceCodeLocation?.version,
      limits: known({ seconds: airflow?.task?.execution_timeout }),
      inputs: known({
        ...read,
        queue: airflow?.task?.queue,
        // Airflow 3 gives a scheduled run an instant, not an interval.
        intervalSeconds: intervalSeconds || undefined,
        mode: dbt && dbtMode(dbt.full_refresh),
        ...job.facets?.runcast?.inputs,
        ...inputs,
      }),
      ...own,
    },
    usage: known({ readBytes: read.bytes, writeBytes: written.bytes, ...usage }),
    ...dependenciesOf(message, engine),
    parentId: engine === "airflow" ? undefined : run.facets?.parent?.run?.runId,
    isEndTrusted: engine === "airflow" || engine === "dbt" || isLaunchedApplication(message) || undefined,
    countsChildren: (engine === "dbt" && workflowRun.wholeRun) || undefined,
    mapIndex: airflow?.taskInstance?.map_index,
    isSkipped: run.facets?.runcast && skipped === true,
    ...(status === "running"
      ? dagGraph(job.name, job.facets?.airflow)
      : { skipped: skippedTasks(job.name, run.facets?.airflowState) }),
  };
}

const MAX_UPSTREAM_NAMES = 1000;

/** Airflow names a task's upstream tasks. dbt names the tables that a model reads, and the one that it builds. */
function dependenciesOf({ run, inputs, outputs }: Message, engine: Engine): Pick<RunHalf, "upstream" | "provides"> {
  const { dagRun, task } = run.facets?.airflow ?? {};
  if (dagRun) {
    return { upstream: task?.upstream_task_ids?.slice(0, MAX_UPSTREAM_NAMES).map((id) => `${dagRun.dag_id}.${id}`) };
  }
  const names = (datasets: Message["inputs"] = []) =>
    datasets.slice(0, MAX_UPSTREAM_NAMES).flatMap(({ name }) => name?.slice(0, 300) ?? []);
  return engine === "dbt" ? { upstream: names(inputs), provides: names(outputs) } : {};
}

const PER_RUN_NUMBER = /[_.-]?([0-9a-f]{8}([_-][0-9a-f]{4}){3}[_-][0-9a-f]{12}|\d{4}[_-]\d\d[_-]\d\d|\d{8,})/gi;

function taskOf({ job: { name, facets } }: Message, engine: Engine): string {
  // Spark names a job after its output path, which often holds a time or an id.
  if (engine === "spark") return name.replace(PER_RUN_NUMBER, "") || name;
  if (engine !== "dbt") return name;
  // dbt's name for a model depends on the command, and on whether its logs or its results were read.
  const { database, schema } = facets?.dbt_node ?? {};
  const place = [database, schema].filter((part) => part !== undefined);
  const isUniqueId = place.length > 0 && !name.startsWith(`${place.join(".")}.`);
  return isUniqueId ? dbtTaskName(name, place) : name.replace(/\.build(?:\.run|(\.test|\.snapshot))$/, "$1");
}

/** A Spark application or a dbt invocation is a workflow run of its own, even where another engine started it. */
function workflowRunOf(
  { run: { runId, facets }, job }: Message,
  engine: Engine,
): Pick<RunHalf["spec"], "run" | "wholeRun"> {
  const { airflow, airflowDagRun, parent } = facets ?? {};
  const dag = airflow?.dagRun ?? airflowDagRun?.dagRun;
  if (dag) return { run: `${dag.dag_id}/${dag.run_id}`, wholeRun: airflow ? undefined : true };

  const parentId = parent?.run?.runId ?? parent?.root?.run?.runId;
  const isDbtInvocation = (name = "") => engine === "dbt" && name.startsWith("dbt-run-");
  const kind = engine === "spark" ? job.facets?.jobType?.jobType : undefined;
  if (!parentId || kind === "APPLICATION" || isDbtInvocation(job.name)) return { run: runId, wholeRun: true };
  return { run: kind || isDbtInvocation(parent?.job?.name) ? parentId : (parent?.root?.run?.runId ?? parentId) };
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
