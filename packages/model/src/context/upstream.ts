import type { TaskEvent, TaskSpec } from "@runcast/contract";
import { type Context, PREFIX } from "../features/features.ts";
import { namer } from "../features/names.ts";
import { subjectParts, subjectStems } from "../features/subject.ts";
import { groupBy } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { AT } from "./finished-runs.ts";
import type { Timelines } from "./timelines.ts";

// A subject's timeline in a workflow run holds one run of each task. Further runs of that task go on a timeline of
// their own, so that no number of siblings can hide another task.

/** Bounds on the work for one prediction. */
export const MAX_UPSTREAM_TASKS = 16;
const MAX_PIECES = 512;
const MEASURES = (["seconds", "cpuSeconds", "readBytes", "writeBytes"] as const).map((measure) => ({
  at: AT[measure],
  featureOf: namer(`${PREFIX.upstream}${measure}.`),
}));

/** Names a workflow run. Events that name none count as one run. */
export const scopeOf = (run: string | undefined) => (run === undefined ? NO_RUN : hashText(run, 3));
const NO_RUN = 0;

export const idKey = (id: string) => hashText(id, 1);
const subjectKey = (scope: number, subject: string) => hashText(subject, scope);
const stemKey = (scope: number, stem: string) => hashText(stem, scope + 1);
/** Leads to the workflow runs that have worked on a subject. */
const anyRunKey = (subject: string) => hashText(subject, 4);

/** The timelines on which downstream tasks will look for this run. */
export function upstreamKeys(timelines: Timelines, { id, task, run, subject }: TaskEvent): number[] {
  const keys = [idKey(id)];
  if (subject === undefined) return keys;
  const scope = scopeOf(run);
  for (const [index, name] of [subject, ...subjectStems(subject)].entries()) {
    const key = index === 0 ? subjectKey(scope, name) : stemKey(scope, name);
    const listed = timelines.line(key);
    if (listed.length === 0) keys.push(anyRunKey(name));
    const isListed =
      listed.length >= 16 * MAX_UPSTREAM_TASKS || listed.some((run) => timelines.runs.taskOf(run) === task);
    keys.push(isListed ? hashText(task, key) : key);
  }
  return keys;
}

/** Adds the time and usage of each upstream task type. They reveal an input's size where the engine reports none. */
export function addUpstream(
  context: Context,
  timelines: Timelines,
  spec: TaskSpec,
  scope: number,
  beforeMs: number,
): void {
  const seen = new Set<string>();
  const add = (task: string, pieces: number[]) => {
    if (pieces.length === 0) return;
    seen.add(task);
    for (const { at, featureOf } of MEASURES) {
      // Several runs of one upstream task are the pieces of a merge, so they add up.
      let total = 0;
      for (const run of pieces) total += timelines.runs.field(run, at);
      if (!Number.isNaN(total)) context[featureOf(task)] = total;
    }
  };
  const isWanted = (task: string) => !seen.has(task) && seen.size < MAX_UPSTREAM_TASKS;

  const { parents, subject } = spec;
  const finished = parents?.flatMap((id) => timelines.latest(idKey(id), beforeMs, 1));
  // A total over only some of the parents would pass for a small input.
  if (finished && finished.length === parents!.length) {
    for (const [task, pieces] of groupBy(finished, (run) => timelines.runs.taskOf(run)))
      if (isWanted(task)) add(task, pieces);
  }
  if (subject === undefined) return;

  // Closest kin first: the same subject, its pieces (`DA48_L1` for `DA48`), then what it is a piece of.
  const wholes = wholesOf(subject);
  for (const key of [
    subjectKey(scope, subject),
    stemKey(scope, subject),
    ...wholes.map((whole) => subjectKey(scope, whole)),
  ]) {
    for (const first of timelines.line(key).toReversed()) {
      const task = timelines.runs.taskOf(first);
      if (task === spec.task || !isWanted(task)) continue;
      const further = timelines.latest(hashText(task, key), beforeMs, scope === NO_RUN ? 1 : MAX_PIECES);
      // With no `run` to tell reruns from pieces, only the latest of each task counts.
      if (timelines.runs.field(first, AT.atMs) < beforeMs && (scope !== NO_RUN || further.length === 0))
        further.push(first);
      add(task, further);
    }
  }
}

const wholesOf = (subject: string) => [...subjectStems(subject), ...subjectParts(subject).slice(1).reverse()];

/** A request that names no workflow run is taken to belong to the latest one that worked on its subject. */
export function scopeFor(timelines: Timelines, { run, subject }: TaskSpec, beforeMs: number): number {
  if (run !== undefined || subject === undefined) return scopeOf(run);
  for (const name of [subject, ...wholesOf(subject)]) {
    const [latest] = timelines.latest(anyRunKey(name), beforeMs, 1);
    if (latest !== undefined) return timelines.runs.field(latest, AT.scope);
  }
  return NO_RUN;
}

/** The tasks on the same subject that had not yet started when this one finished. */
export function tasksAfter(timelines: Timelines, { run, subject }: TaskEvent, atMs: number): string[] {
  const { runs } = timelines;
  const scope = scopeOf(run);
  const keys =
    subject === undefined
      ? []
      : [stemKey(scope, subject), ...[subject, ...subjectStems(subject)].map((name) => subjectKey(scope, name))];
  return keys
    .flatMap((key) => timelines.line(key))
    .filter((other) => runs.field(other, AT.atMs) - 1000 * runs.field(other, AT.seconds) > atMs)
    .map((other) => runs.taskOf(other));
}
