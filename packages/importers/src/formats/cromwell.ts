import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";
import { isObject } from "../text/json.ts";
import { ValueError } from "../values/errors.ts";
import { jsonFields } from "../values/fields.ts";
import { isoTimeMs, lenient, nameText, optionalText } from "../values/lenient.ts";
import { known, numbersAndFlags } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import { documentReader, parseDocument } from "./documents.ts";
import type { JsonFormat } from "./format.ts";

const anyObject = lenient(z.record(z.string(), z.unknown()));

const callSchema = z.object({
  executionStatus: optionalText,
  backendStatus: optionalText,
  shardIndex: z.number().catch(-1),
  attempt: z.number().catch(1),
  returnCode: lenient(z.number()),
  start: lenient(isoTimeMs),
  end: lenient(isoTimeMs),
  executionEvents: lenient(
    z.array(z.object({ description: z.string(), startTime: lenient(isoTimeMs), endTime: lenient(isoTimeMs) })),
  ),
  callCaching: lenient(z.object({ hit: lenient(z.boolean()) })),
  runtimeAttributes: anyObject,
  inputs: anyObject,
  outputs: anyObject,
  failures: z.unknown().optional(),
  subWorkflowId: optionalText,
  subWorkflowMetadata: z.unknown().optional(),
});

const workflowSchema = z.object({
  id: nameText,
  workflowName: lenient(nameText),
  rootWorkflowId: lenient(nameText),
  end: optionalText,
  calls: z.record(z.string(), z.array(callSchema)).default({}),
});

type Workflow = z.output<typeof workflowSchema>;
type Call = z.output<typeof callSchema> & { id: string; task: string; shards: number[] };

const STATUSES = new Map<string | undefined, TaskEventInput["status"]>([
  ["Done", "succeeded"],
  ["Failed", "failed"],
  ["RetryableFailure", "failed"],
  ["Aborted", "cancelled"],
  ["Running", "running"],
]);

/** What `cromwell run --metadata-output` writes, and `GET /api/workflows/v1/ID/metadata` gives. */
export const cromwell: JsonFormat = {
  name: "cromwell",
  recognises: (record) => isObject(record.calls) && !("task" in record),
  createReader: () => documentReader(readWorkflow),
};

function readWorkflow(document: unknown): (() => TaskEventInput)[] {
  const root = parseDocument(workflowSchema, document);
  const calls = [...callsOf(root, root.workflowName, [])];
  // Metadata has no graph, but a call that reads another's output file comes after it.
  const writers = new Map(calls.flatMap((call) => pathsIn(call.outputs).map((path) => [path, call.id] as const)));
  return calls.map((call) => () => {
    const parents = new Set(pathsIn(call.inputs).flatMap((path) => writers.get(path) ?? []));
    parents.delete(call.id);
    return callEvent(call, root, [...parents].slice(0, LIMITS.parentsPerEvent));
  });
}

/** The calls that ran a task, from any depth of sub-workflows. */
function* callsOf(workflow: Workflow, name: string | undefined, outerShards: number[]): Generator<Call> {
  for (const [key, attempts] of Object.entries(workflow.calls)) {
    for (const call of attempts) {
      const shards = call.shardIndex < 0 ? outerShards : [...outerShards, call.shardIndex];
      const inner = workflowSchema.safeParse(call.subWorkflowMetadata).data;
      // A scatter within a scatter is a sub-workflow named after its line in the source, which any edit changes.
      const isNestedScatter = (text = "") => /^ScatterAt\d+_\d+/.test(text);
      if (inner) yield* callsOf(inner, isNestedScatter(inner.workflowName) ? name : inner.workflowName, shards);
      else {
        const task = name && isNestedScatter(key) ? key.replace(/^[^.]*/, () => name) : key;
        yield { ...call, id: [workflow.id, key, call.shardIndex, call.attempt].join("/"), task, shards };
      }
    }
  }
}

function pathsIn(value: unknown): string[] {
  if (typeof value === "string") return value.includes("/") ? [value] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(pathsIn) : [];
}

function callEvent(call: Call, root: Workflow, parents: string[]): TaskEventInput {
  if (call.subWorkflowId || call.subWorkflowMetadata) {
    throw new ValueError("a sub-workflow without its calls; ask for the metadata with expandSubWorkflows=true");
  }
  if (call.callCaching?.hit) throw new ValueError("a result from the call cache");
  const status = STATUSES.get(call.executionStatus);
  if (!status || call.start === undefined) throw new ValueError("not started");
  if (status === "running" && root.end) throw new ValueError("its workflow ended without it");
  const runtime = jsonFields(call.runtimeAttributes ?? {}, /^$/);
  const { startedMs, finishedMs } = executionOf(call);
  return {
    id: call.id,
    workflow: root.workflowName,
    task: call.task,
    run: root.rootWorkflowId ?? root.id,
    subject: call.shards.join(".") || undefined,
    parents: parents.length > 0 ? parents : undefined,
    status,
    endReason: status === "failed" ? failureOf(call) : undefined,
    version: runtime.text("docker"),
    limits: known({ memoryBytes: runtime.bytes("memory") }),
    inputs: known({ cpus: runtime.number("cpu"), ...numbersAndFlags(call.inputs ?? {}) }),
    ...timeline({ submittedMs: call.start, startedMs, finishedMs: status === "running" ? undefined : finishedMs }),
  };
}

/** A call's own times include the wait for a slot. Only Google's backend times the command itself, as `UserAction`. */
function executionOf({ executionEvents = [], start, end }: Call) {
  const phase = (name: string) => executionEvents.find(({ description }) => description === name);
  const [command, job] = [phase("UserAction"), phase("RunningJob")];
  const bookkeeping = phase("UpdatingCallCache") ?? phase("UpdatingJobStore");
  return {
    startedMs: command?.startTime ?? job?.startTime ?? start,
    finishedMs: command?.endTime ?? bookkeeping?.startTime ?? job?.endTime ?? end,
  };
}

function failureOf({ backendStatus, returnCode, failures }: Call): TaskEventInput["endReason"] {
  if (backendStatus === "Preempted") return "preempted";
  const ranOut = /out ?of ?memory|memory-retry-error-keys/i.test(JSON.stringify(failures ?? ""));
  return ranOut || returnCode === 137 ? "memory" : "error";
}
