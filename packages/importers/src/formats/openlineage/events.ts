import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { timeline } from "../../values/timeline.ts";
import { reasonOf } from "../kills.ts";
import type { Attempt } from "./attempts.ts";
import type { RunHalf } from "./half.ts";

/** Sets of texts, in which the runs of a workflow run leave word for each other: in memory for files, in Redis live. */
export interface RunNotes {
  add(notes: Note[]): Promise<void>;
  /** The texts under any of the keys. */
  read(keys: string[]): Promise<string[]>;
}

export type Note = [key: string, text: string];
type Spec = RunHalf["spec"];
type ChildEnd = [endMs: number, status: RunHalf["status"], id: string];
type Span = [startMs: number, endMs: number];

/** The ids of the succeeded runs that provide a name. A mapped task has many. */
const providersKey = ({ workflow, run }: Spec, name: string) => JSON.stringify([workflow, run, name]);
const bridgeKey = ({ workflow, run }: Spec, task: string) => JSON.stringify([workflow, run, task, "bridge"]);
/** The spans of the DAG run's attempts in which the task was skipped. */
const skippedKey = ({ workflow, run }: Spec, task: string) => JSON.stringify([workflow, run, task, "skipped"]);
const childrenKey = (runId: string) => JSON.stringify([runId, "children"]);

/** What other runs need to know of this one. */
export function notesOn({ id, start, end }: Attempt): Note[] {
  const { spec, bridges = [], parentId } = start;
  if (!end) return bridges.flatMap(([task, above]) => above.map((name): Note => [bridgeKey(spec, task), name]));
  const provided =
    end.status === "succeeded" && !end.isSkipped && start.upstream ? (start.provides ?? [spec.task]) : [];
  const span = JSON.stringify([start.timeMs, end.timeMs] satisfies Span);
  const childEnd = JSON.stringify([end.timeMs, end.status, id] satisfies ChildEnd);
  return [
    ...provided.map((name): Note => [providersKey(spec, name), id]),
    ...(end.skipped ?? []).map(([task]): Note => [skippedKey(spec, task), span]),
    ...(parentId ? [[childrenKey(parentId), childEnd] satisfies Note] : []),
  ];
}

/** Airflow reports a task that skips itself as complete. Its DAG's end tells, but not which of a mapped task's runs. */
export async function wasSkipped({ start, end }: Attempt, notes: RunNotes): Promise<boolean> {
  if (end?.status !== "succeeded") return false;
  if (end.isSkipped || !start.upstream || start.mapIndex !== undefined) return end.isSkipped ?? false;
  const spans = (await notes.read([skippedKey(start.spec, start.spec.task)])).map((text) => JSON.parse(text) as Span);
  return spans.some(([fromMs, toMs]) => fromMs <= start.timeMs && start.timeMs <= toMs);
}

/** An attempt's start event or, once it has an end, its finished one. What only the end measured is never an input. */
export async function lineageEvent(attempt: Attempt, notes: RunNotes): Promise<TaskEventInput> {
  const { id, start, end } = attempt;
  const parents = start.spec.parents ?? (await upstreamIds(attempt, notes));
  const children = await childrenOf(attempt, notes);
  const hidesFailure = end?.status === "succeeded" && !start.isEndTrusted && children.at(-1)?.[1] === "failed";
  const status = hidesFailure ? "failed" : (end ?? start).status;
  const nodes = start.countsChildren && new Set(children.map(([, , child]) => child)).size;
  return {
    ...start.spec,
    id,
    subject: start.spec.subject ?? end?.spec.subject ?? start.mapIndex?.toString(),
    parents: parents.length > 0 ? parents : undefined,
    inputs: nodes ? { nodes, ...start.spec.inputs } : start.spec.inputs,
    graph: end ? undefined : start.graph,
    status,
    endReason: end && status === "failed" ? failureOf(start, end) : undefined,
    ...timeline({ submittedMs: start.submittedMs, startedMs: start.timeMs, finishedMs: end?.timeMs }),
    usage: end?.usage,
  };
}

async function upstreamIds({ id, start: { spec, upstream } }: Attempt, notes: RunNotes): Promise<string[]> {
  if (!upstream?.length) return [];
  const names = [...upstream, ...(await notes.read(upstream.map((task) => bridgeKey(spec, task))))];
  const ids = new Set(await notes.read(names.map((name) => providersKey(spec, name))));
  ids.delete(id);
  return [...ids].sort().slice(0, LIMITS.parentsPerEvent);
}

/** The ends of its parts, oldest first. */
async function childrenOf({ start, end }: Attempt, notes: RunNotes): Promise<ChildEnd[]> {
  if (!end || (start.isEndTrusted && !start.countsChildren)) return [];
  return (await notes.read([childrenKey(start.spec.id)]))
    .sort()
    .map((text) => JSON.parse(text) as ChildEnd)
    .filter(([endMs]) => start.timeMs <= endMs && endMs <= end.timeMs + CLOCK_SLACK_MS)
    .sort(([aMs], [bMs]) => aMs - bMs);
}

/** A part's end and its parent's are stamped by different threads or machines. */
const CLOCK_SLACK_MS = 1_000;

function failureOf({ spec, timeMs }: RunHalf, end: RunHalf): TaskEventInput["endReason"] {
  if (end.endReason && end.endReason !== "error") return end.endReason;
  return reasonOf({ seconds: (end.timeMs - timeMs) / 1000, limitSeconds: spec.limits?.seconds });
}
