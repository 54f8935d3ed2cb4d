import type { TaskEventInput } from "@runcast/contract";
import { delimitedTable } from "../tables/delimited.ts";
import type { Header } from "../tables/header.ts";
import type { Source } from "../text/source.ts";
import { ValueError } from "../values/errors.ts";
import { Fields } from "../values/fields.ts";
import { known } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import type { JsonFormat, Outcome, TextFormat } from "./format.ts";
import { attempt, attemptRecord, findHeader, Layout, spellingOf } from "./rows.ts";

/** `\N` is how PostgreSQL and MySQL write a missing value. */
const MISSING = /^(\\N|NULL|None|NaN|NaT)$/i;

const STATUSES = new Map<string | undefined, TaskEventInput["status"]>([
  ["success", "succeeded"],
  ["failed", "failed"],
  ["up_for_retry", "failed"],
  ["restarting", "cancelled"],
  ["shutdown", "cancelled"],
  ["running", "running"],
  ["queued", "queued"],
]);

/** The scheduler marks these as succeeded without running them. */
export const EMPTY_OPERATOR = /(^|\.)(Empty|Dummy)Operator$/;

/** A table with the event's own columns is read as that, whatever else it has. */
function isTaskInstance(has: (name: string) => boolean): boolean {
  return has("dag_id") && has("task_id") && !has("durationSeconds") && (has("duration") || has("end_date"));
}

function instancesHeader(source: Source, delimiter?: string): Header | undefined {
  return findHeader(source, delimiter, isTaskInstance);
}

/** An export of the table `task_instance` or `task_instance_history`. */
export const airflowTable: TextFormat = {
  name: "airflow",
  recognises: (source, { delimiter }) => instancesHeader(source, delimiter) !== undefined,
  createReader: (context) => ({
    async *read(source, path) {
      const header = instancesHeader(source, context.options.delimiter);
      if (!header) throw new Error("no header line of Airflow's task instances, with dag_id, task_id and duration");
      // A database writes a point, so `1.250` is in doubt only in a file that shows a decimal comma.
      const { decimal = "assumed-point", dateOrder } = spellingOf(source, header);
      const layout = new Layout(header.names, { decimal, dateOrder, missing: MISSING, kilobyte: 1024 }, context);
      for await (const row of delimitedTable(source, header).rows) {
        if ("problem" in row) yield { path, line: row.line, skipped: row.problem };
        else yield withIdentity(attempt(path, row.line, () => instanceEvent(layout.fields(row))));
      }
    },
  }),
};

/** What `GET /api/v2/dags/~/dagRuns/~/taskInstances` gives, or the table as JSON. */
export const airflowRecords: JsonFormat = {
  name: "airflow",
  recognises: (record) => isTaskInstance((name) => name in record),
  createReader: ({ toEpochMs }) => ({
    async *read(records, path) {
      const notation = { decimal: "point", kilobyte: 1024, missing: MISSING, toEpochMs } as const;
      for await (const record of records) {
        yield withIdentity(
          attemptRecord(path, record, (row) => instanceEvent(new Fields((name) => row[name], notation))),
        );
      }
    },
  }),
};

/** An export may lack the columns that tell one try, or one mapped task, from another. */
function withIdentity(outcome: Outcome<TaskEventInput>): Outcome {
  const { event } = outcome;
  return event
    ? {
        ...outcome,
        identity: String(Math.round((event.durationSeconds ?? 0) * 1000)),
        mergeKey: event.run && `airflow ${event.id.replace(/[^/]*$/, "")}`,
      }
    : outcome;
}

/** Airflow 2's table `task_fail` has no state, since it holds only failures. Its rows are numbered. */
function stateOf(instance: Fields): string | undefined {
  if (instance.has("state")) return instance.text("state")?.toLowerCase();
  if (instance.has("reschedule_date")) throw new ValueError("a sensor's poke, with no state; export task_instance");
  if (/^\d+([.,]0+)?$/.test(instance.text("id") ?? "")) return "failed";
  throw new ValueError("no state, so failures cannot be told from successes; export that column too");
}

/** The names are those of Airflow's OpenLineage events, so that an imported history and the live feed meet. */
function instanceEvent(instance: Fields): TaskEventInput {
  const [dag, task] = [instance.text("dag_id"), instance.text("task_id")];
  if (!dag || !task) throw new ValueError("no dag_id or no task_id");
  const state = stateOf(instance);
  const status = STATUSES.get(state);
  if (!status) throw new ValueError("a state in which the task did not run to an end", state);
  if (EMPTY_OPERATOR.test(instance.text("operator") ?? "")) throw new ValueError("an EmptyOperator, which never runs");

  // A retry that is queued still has the times of the try before it.
  const start = status === "queued" ? undefined : instance.time("start_date");
  const hasEnded = status !== "running" && status !== "queued";
  const finishedMs = hasEnded ? instance.time("end_date")?.epochMs : undefined;
  const spanSeconds = start && finishedMs !== undefined ? (finishedMs - start.epochMs) / 1000 : undefined;
  const durationSeconds = hasEnded ? (instance.seconds("duration") ?? spanSeconds) : undefined;
  // A task that a person marks as succeeded or failed gets one instant for its start and its end.
  if (hasEnded ? !durationSeconds : status === "running" && !start)
    throw new ValueError("given its state without running");

  const dagRun = ["run_id", "dag_run_id", "logical_date", "execution_date"]
    .map((name) => instance.text(name))
    .find(Boolean);
  const mapIndex = instance.number("map_index") ?? -1;
  // Before Airflow 2.10 a try got its number only when it started. The failures of `task_fail` have none.
  const tryNumber = instance.number("try_number") || (instance.has("state") ? 1 : `failed@${start?.wallClockMs}`);
  return {
    id: [dag, dagRun ?? start?.wallClockMs, task, mapIndex, tryNumber].join("/"),
    task: `${dag}.${task}`,
    run: dagRun && `${dag}/${dagRun}`,
    subject: mapIndex < 0 ? undefined : (instance.text("rendered_map_index") ?? String(mapIndex)),
    status,
    endReason: status === "failed" ? "error" : undefined,
    inputs: known({ queue: instance.text("queue") }),
    ...timeline({
      submittedMs: (instance.time("queued_dttm") ?? instance.time("queued_when"))?.epochMs,
      startedMs: start?.epochMs,
      finishedMs,
      durationSeconds,
    }),
  };
}
