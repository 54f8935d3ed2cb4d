import { hasEnded, type Parsed, refusal, type TaskEventInput } from "@runcast/contract";
import { isObject, type JsonRecord } from "../../text/json.ts";
import { AmbiguityError, ValueError } from "../../values/errors.ts";
import { jsonFields } from "../../values/fields.ts";
import { known } from "../../values/records.ts";
import { timeline } from "../../values/timeline.ts";
import type { JsonFormat, Outcome, Reader } from "../format.ts";
import { attemptRecord } from "../rows.ts";
import { isStubRun, mergeKeyOf, NEXTFLOW_MISSING, nextflowEvent, STUB_RUN } from "./task.ts";

const TASK_EVENTS = ["process_submitted", "process_started", "process_completed", "process_cached"];
const SIGNAL = /^SIG(INT|TERM|HUP)$/;

/** The event in a weblog message, or `undefined` for one that is not about a task. */
function weblogEvent(message: Record<string, unknown>): TaskEventInput | undefined {
  if (typeof message.event !== "string") throw new ValueError("event: expected the name of a weblog event");
  if (!TASK_EVENTS.includes(message.event)) return undefined;
  if (!isObject(message.trace)) throw new ValueError("trace: expected an object");
  // The record is shared with the running task, so a start can already carry the status of the end.
  const isUnderWay = message.event === "process_submitted" || message.event === "process_started";
  const isAbortedInQueue = message.trace.status === "ABORTED" && !message.trace.start && !message.trace.realtime;
  const trace = jsonFields(
    { ...message.trace, ...((isUnderWay || isAbortedInQueue) && { status: "RUNNING" }) },
    NEXTFLOW_MISSING,
  );
  const event = nextflowEvent(trace);
  if (message.event === "process_submitted") Object.assign(event, { status: "queued", startedAt: undefined });
  else if (!isUnderWay && isAbortedInQueue) {
    const endMs = Number(message.trace.complete) || timeOf(message);
    Object.assign(event, { status: "cancelled" }, timeline({ finishedMs: endMs }));
  }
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

function timeOf({ utcTime }: Record<string, unknown>): number | undefined {
  return (typeof utcTime === "string" && Date.parse(utcTime)) || undefined;
}

export interface RunNews {
  run: string;
  atMs?: number;
  /** Absent where the run has started, or been resumed. */
  outcome?: TaskEventInput["runOutcome"];
}

/** What a message says of its workflow run as a whole. */
export function weblogRunNews(message: Record<string, unknown>): RunNews | undefined {
  const [run, atMs] = [runOf(message), timeOf(message)];
  if (!run || (message.event !== "started" && message.event !== "completed")) return undefined;
  if (message.event === "started") return { run, atMs };
  const workflow = isObject(message.metadata) && isObject(message.metadata.workflow) ? message.metadata.workflow : {};
  const isCancelled = workflow.cancelled === true || SIGNAL.test(String(workflow.errorMessage));
  const outcome = workflow.success !== false ? "succeeded" : isCancelled ? "cancelled" : "failed";
  // Nextflow drops the milliseconds, and a task may have started within them.
  return { run, outcome, atMs: atMs && atMs - (atMs % 1000) + 999 };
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

/**
 * A task is reported as queued or running only if neither it nor its workflow run is seen to end.
 * A run's last task carries the run's outcome.
 */
class WeblogFiles implements Reader<AsyncIterable<JsonRecord>> {
  readonly #startsByRun = new Map<string | undefined, Map<string, Outcome>>();
  readonly #lastByRun = new Map<string | undefined, Outcome & { event: TaskEventInput }>();
  /** A resumed run keeps its id, so its latest start decides. */
  readonly #stubRuns = new Set<string | undefined>();

  async *read(records: AsyncIterable<JsonRecord>, path: string): AsyncGenerator<Outcome> {
    for await (const record of records) {
      const outcome = attemptRecord(path, record, (message) => this.#eventOf(message));
      const { event } = outcome;
      if (event) yield* this.#follow(event, { ...outcome, mergeKey: mergeKeyOf(event) });
      else yield outcome.skipped ? outcome : { ...outcome, skipped: "not the start or end of a task" };

      const ended = record.ok && isObject(record.value) ? weblogRunNews(record.value) : undefined;
      if (!ended?.outcome) continue;
      const last = this.#lastByRun.get(ended.run)?.event;
      if (last) last.runOutcome = ended.outcome;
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

  *#follow(event: TaskEventInput, outcome: Outcome): Iterable<Outcome> {
    const { id, run, status } = event;
    const starts = this.#startsByRun.get(run) ?? new Map<string, Outcome>();
    this.#startsByRun.set(run, starts);
    const start = starts.get(id);
    if (start) yield { path: start.path, line: start.line };
    const last = this.#lastByRun.get(run);
    delete last?.event.runOutcome;
    if (!hasEnded({ status })) return void starts.set(id, outcome);
    starts.delete(id);
    if (last) yield last;
    this.#lastByRun.set(run, { ...outcome, event });
  }

  *finish(): Iterable<Outcome> {
    yield* this.#lastByRun.values();
    for (const starts of this.#startsByRun.values()) yield* starts.values();
  }
}
