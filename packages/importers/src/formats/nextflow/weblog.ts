import { type Parsed, refusal, type TaskEventInput } from "@runcast/contract";
import { isObject, type JsonRecord } from "../../text/json.ts";
import { AmbiguityError, ValueError } from "../../values/errors.ts";
import { jsonFields } from "../../values/fields.ts";
import { known } from "../../values/records.ts";
import type { JsonFormat, Outcome, Reader } from "../format.ts";
import { attemptRecord } from "../rows.ts";
import { isStubRun, mergeKeyOf, NEXTFLOW_MISSING, nextflowEvent, STUB_RUN } from "./task.ts";

const TASK_EVENTS = ["process_started", "process_completed", "process_cached"];

/** The event in a weblog message, or `undefined` for one that is not a task's start or end. */
function weblogEvent(message: Record<string, unknown>): TaskEventInput | undefined {
  if (typeof message.event !== "string") throw new ValueError("event: expected the name of a weblog event");
  if (!TASK_EVENTS.includes(message.event)) return undefined;
  if (!isObject(message.trace)) throw new ValueError("trace: expected an object");
  // The record is shared with the running task, so a start can already carry the status of the end.
  const trace = message.event === "process_started" ? { ...message.trace, status: "RUNNING" } : message.trace;
  const event = nextflowEvent(jsonFields(trace, NEXTFLOW_MISSING));
  return { ...event, ...addedByGlue(message.runcast, event), run: runOf(message) };
}

/** What Runcast's own config knows beyond Nextflow's record. The event's schema checks it. */
function addedByGlue(added: unknown, event: TaskEventInput): Partial<TaskEventInput> {
  if (!isObject(added)) return {};
  const { ownLimits, advice, endReason } = added;
  const inputs = known({ ...event.inputs, ...(isObject(added.inputs) ? added.inputs : {}) });
  return { ...known({ inputs, ownLimits, advice, endReason }) } as Partial<TaskEventInput>;
}

function runOf({ runId }: Record<string, unknown>): string | undefined {
  return typeof runId === "string" ? runId : undefined;
}

/** The workflow run that a message reports as over, if it is the last of its run. */
export function weblogRunEnd(message: Record<string, unknown>): { run: string; hasFailed: boolean } | undefined {
  const run = runOf(message);
  if (message.event !== "completed" || !run) return undefined;
  const workflow = isObject(message.metadata) ? message.metadata.workflow : undefined;
  return { run, hasFailed: isObject(workflow) && workflow.success === false };
}

/** As `weblogEvent`, for a feed. A refusal never quotes the message. */
export function readWeblogMessage(message: Record<string, unknown>): Parsed<TaskEventInput | undefined> {
  try {
    return { ok: true, value: weblogEvent(message) };
  } catch (error) {
    if (error instanceof ValueError) return refusal(error.message);
    if (error instanceof AmbiguityError) return refusal("trace: expected raw numbers");
    throw error;
  }
}

export const nextflowWeblog: JsonFormat = {
  name: "weblog",
  recognises: (record) =>
    typeof record.event === "string" && ("runId" in record || "runName" in record || "trace" in record),
  createReader: () => new WeblogFiles(),
};

/** A start is reported only if neither its task nor its workflow run is seen to end. */
class WeblogFiles implements Reader<AsyncIterable<JsonRecord>> {
  readonly #startsByRun = new Map<string | undefined, Map<string, Outcome>>();
  /** A resumed run keeps its id, so its latest start decides. */
  readonly #stubRuns = new Set<string | undefined>();

  async *read(records: AsyncIterable<JsonRecord>, path: string): AsyncGenerator<Outcome> {
    for await (const record of records) {
      const outcome = attemptRecord(path, record, (message) => this.#eventOf(message));
      const { event } = outcome;
      if (event) yield* this.#follow(event, { ...outcome, mergeKey: mergeKeyOf(event) });
      else yield outcome.skipped ? outcome : { ...outcome, skipped: "not the start or end of a task" };

      const ended = record.ok && isObject(record.value) ? weblogRunEnd(record.value) : undefined;
      if (!ended) continue;
      for (const start of this.#startsByRun.get(ended.run)?.values() ?? []) {
        yield { path: start.path, line: start.line, skipped: "its workflow run ended without it" };
      }
      this.#startsByRun.delete(ended.run);
    }
  }

  #eventOf(message: Record<string, unknown>): TaskEventInput | undefined {
    if (message.event === "started") {
      const isStub = isObject(message.metadata) && isStubRun(message.metadata.workflow);
      this.#stubRuns[isStub ? "add" : "delete"](runOf(message));
    }
    if (this.#stubRuns.has(runOf(message))) throw new ValueError(STUB_RUN);
    return weblogEvent(message);
  }

  *#follow({ id, run, status }: TaskEventInput, outcome: Outcome): Iterable<Outcome> {
    const starts = this.#startsByRun.get(run) ?? new Map<string, Outcome>();
    this.#startsByRun.set(run, starts);
    const start = starts.get(id);
    if (start) yield { path: start.path, line: start.line };
    if (status === "running") return void starts.set(id, outcome);
    starts.delete(id);
    yield outcome;
  }

  *finish(): Iterable<Outcome> {
    for (const starts of this.#startsByRun.values()) yield* starts.values();
  }
}
