import type { TaskEvent, TaskSpec } from "@runcast/contract";
import { namer } from "../features/names.ts";
import { subjectParts, subjectStems } from "../features/subject.ts";
import { hashText } from "../hash.ts";
import type { ContextFeatures } from "../journal.ts";
import { groupBy } from "../statistics.ts";
import { UPSTREAM_PREFIX } from "./feature-names.ts";
import type { Measurements } from "./sightings.ts";
import type { Timelines } from "./timelines.ts";

const MAX_UPSTREAM_TASKS = 16;
const MAX_SIGHTINGS = 64;
const MEASURES = (["seconds", "cpuSeconds", "readBytes", "writeBytes"] as const).map((measure) => ({
  measure,
  featureOf: namer(`${UPSTREAM_PREFIX}${measure}.`),
}));

const runScope = ({ workflow, run }: TaskSpec) => hashText(run ?? "", hashText(workflow));
const idKey = (workflow: string, id: string) => hashText(id, hashText(workflow, 1));
const subjectKey = (scope: number, subject: string) => hashText(subject, scope);
const stemKey = (scope: number, stem: string) => hashText(stem, scope + 1);

/** The timelines on which downstream tasks will look for this run. */
export function upstreamKeys(event: TaskEvent): number[] {
  const keys = [idKey(event.workflow, event.id)];
  if (event.subject === undefined) return keys;
  const scope = runScope(event);
  return [
    ...keys,
    subjectKey(scope, event.subject),
    ...subjectStems(event.subject).map((stem) => stemKey(scope, stem)),
  ];
}

/** Adds the time and usage of each upstream task type. They reveal an input's size where the engine reports none. */
export function addUpstream(context: ContextFeatures, timelines: Timelines, spec: TaskSpec, beforeMs: number): void {
  const seen = new Set<string>();
  for (const relatives of relativesOf(timelines, spec, beforeMs)) {
    if (relatives.length === 0) continue;
    for (const [task, sightings] of groupBy(relatives, (sighting) => sighting.task)) {
      if (seen.has(task) || seen.size >= MAX_UPSTREAM_TASKS) continue;
      seen.add(task);
      for (const { measure, featureOf } of MEASURES) {
        // Several runs of one upstream task are the pieces of a merge, so they add up.
        const total = sightings.reduce((sum, sighting) => sum + (sighting[measure] ?? Number.NaN), 0);
        if (!Number.isNaN(total)) context[featureOf(task)] = total;
      }
    }
  }
}

/** Closest kin first: parents, the same subject, its pieces (`DA48_L1` for `DA48`), then what it is a piece of. */
function relativesOf(timelines: Timelines, spec: TaskSpec, beforeMs: number): Measurements[][] {
  const { parents = [], subject, workflow, task, run } = spec;
  const finished = parents.flatMap((id) => timelines.latest(idKey(workflow, id), beforeMs, 1));
  // A total over only some of the parents would pass for a small input.
  const kin = finished.length === parents.length ? [finished] : [];
  if (subject === undefined) return kin;
  const scope = runScope(spec);
  const wholes = [...subjectStems(subject), ...subjectParts(subject).slice(1).reverse()];
  const keys = [
    subjectKey(scope, subject),
    stemKey(scope, subject),
    ...wholes.map((whole) => subjectKey(scope, whole)),
  ];
  for (const key of keys) {
    const others = timelines
      .latest(key, beforeMs, MAX_SIGHTINGS)
      .filter((other) => other.task !== task)
      .reverse();
    // With no `run` to tell reruns from pieces, only the latest of each task counts.
    kin.push(
      run === undefined ? [...groupBy(others, (other) => other.task).values()].map(([latest]) => latest!) : others,
    );
  }
  return kin;
}
