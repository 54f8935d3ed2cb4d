import { type Parsed, refusal, type TaskEventInput } from "@runcast/contract";
import { isObject } from "../text/json.ts";
import { AmbiguityError, ValueError } from "../values/errors.ts";
import { jsonFields } from "../values/fields.ts";
import type { JsonFormat } from "./format.ts";
import { NEXTFLOW_MISSING, nextflowEvent } from "./nextflow-task.ts";
import { attemptRecord } from "./rows.ts";

const TASK_EVENTS = ["process_started", "process_completed", "process_cached"];

/** The event in a weblog message, or `undefined` for one that is not a task's start or end. */
function weblogEvent(message: Record<string, unknown>): TaskEventInput | undefined {
  if (typeof message.event !== "string") throw new ValueError("event: expected the name of a weblog event");
  if (!TASK_EVENTS.includes(message.event)) return undefined;
  if (!isObject(message.trace)) throw new ValueError("trace: expected an object");
  // The record is shared with the running task, so a start can already carry the status of the end.
  const trace = message.event === "process_started" ? { ...message.trace, status: "RUNNING" } : message.trace;
  const event = nextflowEvent(jsonFields(trace, NEXTFLOW_MISSING));
  return { ...event, run: typeof message.runId === "string" ? message.runId : undefined };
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
  createReader: () => ({
    async *read(records, path) {
      for await (const record of records) {
        yield attemptRecord(path, record, (message) => {
          const event = weblogEvent(message);
          if (!event) throw new ValueError("not the start or end of a task");
          return event;
        });
      }
    },
  }),
};
