import type { TaskSpec } from "@runcast/contract";
import { type Context, inputNames, namesItsWork, PREFIX, workHash } from "../features/features.ts";
import { namer } from "../features/names.ts";
import { subjectParts } from "../features/subject.ts";
import { rememberLast } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { median } from "../numbers/statistics.ts";
import type { ContextKind } from "../parameters.ts";
import { AT } from "./finished-runs.ts";
import type { Timelines } from "./timelines.ts";

const MAX_LABEL_GROUPS = 4;

const labelGroup = namer("label.");
const medianFeature = namer(PREFIX.own, ".median");
const lastFeature = namer(PREFIX.own, ".last");

/** The median duration of the same work on the same kind of machine. */
export const REPEAT_FEATURE = medianFeature("repeat");

/** A task type's earlier runs that have something in common with this one. */
export interface Group {
  kind: ContextKind;
  key: number;
  /** The runs of a subject are closer to one another than those of an input's label, so fewer of them will do. */
  isClose: boolean;
  medianFeature: string;
  /** Absent where the last run is only one noisy number. */
  lastFeature: string | undefined;
}

function group(name: string, kind: ContextKind, key: number, tellsByLast = true): Group {
  return {
    kind,
    key,
    isClose: !name.startsWith("label.") || name.startsWith("label.#"),
    medianFeature: medianFeature(name),
    lastFeature: tellsByLast ? lastFeature(name) : undefined,
  };
}

export function typeKey(task: string): number {
  return hashText(task, 2);
}

/** The first is the task type's latest runs. The second, where the work is named, is that of the same work. */
export const groupsOf = rememberLast((spec: TaskSpec): Group[] => {
  const { subject, inputs, version, limits, machine } = spec;
  const ofVersion = hashText(version ?? "", typeKey(spec.task));
  const groups: Group[] = [group("recent", "recent", ofVersion)];
  // Across machine types, a sweep that tries each input on each in turn would teach that "new" means the first type.
  const scope = hashText(`${machine?.provider}\0${machine?.type}`, ofVersion);
  if (namesItsWork(spec) || limits !== undefined) {
    const work = hashText(`${workHash({ subject, inputs })}`, scope);
    const repeat = hashText(`${limits?.seconds}\0${machine?.vcpus}\0${machine?.memoryBytes}`, work);
    groups.push(group("work", "repeats", work), group("repeat", "repeats", repeat));
  }
  if (subject !== undefined && inputs !== undefined)
    groups.push(group("subject", "repeats", hashText(subject, scope + 1)));
  let labels = 0;
  const addLabel = (name: string, value: unknown) => {
    if (typeof value !== "string" || ++labels > MAX_LABEL_GROUPS) return;
    // A person's last job says much about the next.
    groups.push(group(labelGroup(name), "recent", hashText(`${name}\0${value}`, scope), name === "user"));
  };
  for (const name of inputNames(inputs)) addLabel(name, inputs![name]);
  if (subject !== undefined) subjectParts(subject).forEach((part, index) => addLabel(`#${index}`, part));
  return groups;
});

/** Adds the last and the median duration of the group's runs that finished before `beforeMs`. */
export function addGroup(
  context: Context,
  timelines: Timelines,
  { key, medianFeature, lastFeature }: Group,
  beforeMs: number,
  depth: number,
): void {
  const { runs } = timelines;
  const line = timelines.line(key);
  const end = timelines.countBefore(line, beforeMs);
  const durations: number[] = [];
  for (let at = Math.max(0, end - depth); at < end; at++) {
    durations.push(runs.field(line[at]!, AT.seconds));
  }
  if (durations.length === 0) return;
  context[medianFeature] = median(durations);
  if (lastFeature) context[lastFeature] = durations.at(-1)!;
}
