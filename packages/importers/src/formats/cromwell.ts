import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";
import { isObject } from "../text/json.ts";
import { ValueError } from "../values/errors.ts";
import { jsonFields } from "../values/fields.ts";
import { isoTimeMs, lenient, nameText, optionalText } from "../values/lenient.ts";
import { known, numbersAndFlags } from "../values/records.ts";
import { type Moments, timeline } from "../values/timeline.ts";
import { MEBIBYTE } from "../values/units.ts";
import { documentReader, parseDocument } from "./documents.ts";
import type { JsonFormat } from "./format.ts";
import { reasonOf } from "./kills.ts";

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
  callCaching: lenient(z.object({ hit: lenient(z.boolean()), result: optionalText })),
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
  ["QueuedInCromwell", "queued"],
  ["Starting", "queued"],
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
  if (call.callCaching?.hit || call.callCaching?.result?.startsWith("Cache Hit")) {
    throw new ValueError("a result from the call cache");
  }
  const status = statusOf(call);
  if (!status) throw new ValueError("not started");
  const hasEnded = status !== "running" && status !== "queued";
  if (!hasEnded && root.end) throw new ValueError("its workflow ended without it");
  const times = timeline(status === "queued" ? { submittedMs: call.start } : executionOf(call, hasEnded));
  const runtime = jsonFields(call.runtimeAttributes ?? {}, /^$/);
  const limits = known({
    seconds: runtime.seconds("time_minutes", 60) ?? runtime.seconds("runtime_minutes", 60),
    memoryBytes:
      runtime.bytes("memory") ?? runtime.bytes("memory_mb", MEBIBYTE) ?? runtime.bytes("memory_gb", 1024 * MEBIBYTE),
  });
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
    limits,
    inputs: known({
      cpus: runtime.number("cpu") ?? runtime.number("cpus"),
      gpus: runtime.number("gpuCount"),
      ...numbersAndFlags(call.inputs ?? {}),
    }),
    ...times,
  };
}

/** Cromwell calls a job running from when it hands it to the backend, which may keep it waiting. */
function statusOf({ executionStatus, backendStatus = "" }: Call): TaskEventInput["status"] {
  const isWaiting = /^(Queued|Scheduled|Initializing|AwaitingCloudQuota|Submitted|Runnable|Pending)$/i.test(
    backendStatus,
  );
  return executionStatus === "Running" && isWaiting ? "queued" : STATUSES.get(executionStatus);
}

/** Google's backends time the command itself, under names that differ by generation. */
const COMMAND = /^(UserAction|running-docker)$|^Job state is set from \w+ to RUNNING/;
const COMMAND_ENDED = /^Job state is set from RUNNING to/;
const CLOUD_WAIT = /^(waiting for quota|Job state is set from QUEUED)/;

/** A call's own times include the wait for a slot, so its phases are used where it has them. */
function executionOf({ executionEvents = [], executionStatus, start, end }: Call, hasEnded: boolean): Moments {
  const inOrder = executionEvents.toSorted((a, b) => (a.startTime ?? 0) - (b.startTime ?? 0));
  const phase = (name: RegExp) => inOrder.findLast(({ description }) => name.test(description));
  const [command, job, wait] = [phase(COMMAND), phase(/^RunningJob$/), phase(CLOUD_WAIT)];
  const neverRan = executionStatus !== "Done" && hasEnded && !command && (wait || (!job && inOrder.length > 0));
  if (neverRan) throw new ValueError("not started");
  const bookkeeping = phase(/^UpdatingCallCache$/) ?? phase(/^UpdatingJobStore$/);
  const startedMs = command?.startTime ?? wait?.endTime ?? job?.startTime ?? start;
  const finishedMs =
    phase(COMMAND_ENDED)?.startTime ?? command?.endTime ?? bookkeeping?.startTime ?? job?.endTime ?? end;
  if (startedMs === undefined || (executionStatus === "Done" && finishedMs === undefined)) {
    throw new ValueError("a call without its times; ask for the metadata with no includeKey or excludeKey");
  }
  return { submittedMs: start, startedMs, finishedMs: hasEnded ? finishedMs : undefined };
}

function failureOf({ backendStatus, returnCode, failures }: Call): TaskEventInput["endReason"] {
  if (backendStatus === "Preempted") return "preempted";
  // A failure's text can mention preemption only to deny it.
  const message = JSON.stringify(failures ?? "").replace(/(non-?|not )preempt\w*|preemptible/gi, "");
  return reasonOf({ exit: returnCode, message });
}
