import type { TaskSpec } from "@runcast/contract";
import { type Context, namesItsWork, PREFIX, workHash } from "../features/features.ts";
import { namer } from "../features/names.ts";
import { subjectParts } from "../features/subject.ts";
import { rememberLast } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { median } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { ContextKind } from "../settings.ts";
import { AT } from "./finished-runs.ts";
import type { Timelines } from "./timelines.ts";

const { depths, maxLabelGroups } = PARAMETERS.context;

const labelGroup = namer("label.");
const medianFeature = namer(PREFIX.own, ".median");
const lastFeature = namer(PREFIX.own, ".last");

/** The median duration of the same work on the same kind of machine. */
export const REPEAT_FEATURE = medianFeature("repeat");
/** The median duration of the latest runs. */
export const RECENT_FEATURE = medianFeature("recent");

/** The latest runs, of the task type or of one label value. */
export function isRecentFeature(name: string): boolean {
  return name.startsWith(`${PREFIX.own}recent.`) || name.startsWith(`${PREFIX.own}label.`);
}

/** A task type's earlier runs that have something in common with this one. */
export interface Group {
  name: string;
  kind: ContextKind;
  key: number;
  /** How many of the latest runs its median takes. */
  depth: number;
}

export function typeKey(task: string): number {
  return hashText(task, 2);
}

/** The first is the task type's latest runs. The second, where the work is named, is that of the same work. */
export const groupsOf = rememberLast((spec: TaskSpec): Group[] => {
  const { subject, inputs, version, limits, machine } = spec;
  const ofVersion = hashText(version ?? "", typeKey(spec.task));
  const groups: Group[] = [{ name: "recent", kind: "recent", key: ofVersion, depth: depths.recent }];
  // Across machine types, a sweep that tries each input on each in turn would teach that "new" means the first type.
  const scope = hashText(`${machine?.provider}\0${machine?.type}`, ofVersion);
  if (namesItsWork(spec) || limits !== undefined) {
    const work = hashText(`${workHash({ subject, inputs })}`, scope);
    const repeat = hashText(`${limits?.seconds}\0${machine?.vcpus}\0${machine?.memoryBytes}`, work);
    groups.push({ name: "work", kind: "repeats", key: work, depth: depths.work });
    groups.push({ name: "repeat", kind: "repeats", key: repeat, depth: depths.repeat });
  }
  if (subject !== undefined && inputs !== undefined)
    groups.push({ name: "subject", kind: "repeats", key: hashText(subject, scope + 1), depth: depths.subject });
  const labels = Object.entries(inputs ?? {}).filter(([, value]) => typeof value === "string");
  const parts = subject === undefined ? [] : subjectParts(subject).map((part, index) => [`#${index}`, part] as const);
  for (const [name, value] of [...labels.sort(([a], [b]) => (a < b ? -1 : 1)), ...parts].slice(0, maxLabelGroups)) {
    const key = hashText(`${name}\0${value}`, scope);
    groups.push({ name: labelGroup(name), kind: "recent", key, depth: depths.label });
  }
  return groups;
});

/** Adds the last and the median duration of the group's runs that finished in `[sinceMs, beforeMs)`. */
export function addGroup(
  context: Context,
  timelines: Timelines,
  { name, key, depth }: Group,
  { sinceMs, beforeMs }: { sinceMs: number; beforeMs: number },
): void {
  const { runs } = timelines;
  const durations: number[] = [];
  for (const run of timelines.latest(key, beforeMs, depth)) {
    if (runs.field(run, AT.atMs) >= sinceMs) durations.push(runs.field(run, AT.seconds));
  }
  if (durations.length === 0) return;
  context[medianFeature(name)] = median(durations);
  // A person's last job says much about the next. The last run with any other label is one noisy number.
  if (name === labelGroup("user") || !name.startsWith("label.")) context[lastFeature(name)] = durations.at(-1)!;
}
