import type { TaskSpec, TaskType } from "@runcast/contract";
import { inputsSignature, machineSignature } from "../features/features.ts";
import { namer } from "../features/names.ts";
import { subjectParts } from "../features/subject.ts";
import { hashText } from "../hash.ts";
import type { ContextFeatures } from "../journal.ts";
import type { ContextKind } from "../settings.ts";
import { median } from "../statistics.ts";
import { OWN_PREFIX } from "./feature-names.ts";
import type { Timelines } from "./timelines.ts";

const MAX_LABELS = 4;

const labelLikeness = namer("label.");
const medianFeature = namer(OWN_PREFIX, ".median");
const lastFeature = namer(OWN_PREFIX, ".last");

/** A set of a task type's earlier runs that resemble this one. */
export interface Likeness {
  name: string;
  kind: ContextKind;
  key: number;
  /** How many of the latest runs its median takes. */
  depth: number;
}

export function typeKey({ workflow, task }: TaskType): number {
  return hashText(task, hashText(workflow, 2));
}

/** The same version of a task type on the same subject and inputs. */
export function workKey(spec: TaskSpec): number {
  return hashText(`${spec.version}\0${spec.subject}\0${inputsSignature(spec)}`, typeKey(spec));
}

export function likenessesOf(spec: TaskSpec): Likeness[] {
  const { subject, inputs, version, limits, machine } = spec;
  const type = typeKey(spec);
  const ofVersion = hashText(version ?? "", type);
  const likenesses: Likeness[] = [{ name: "recent", kind: "recent", key: ofVersion, depth: 9 }];
  // Across machine types, a sweep that tries each input on each in turn would teach that "new" means the first type.
  const scope = hashText(`${machine?.provider}\0${machine?.type}`, ofVersion);
  if (subject !== undefined || inputs !== undefined || limits !== undefined) {
    const work = hashText(`${limits?.seconds}\0${subject}\0${inputsSignature(spec)}`, scope);
    likenesses.push({ name: "work", kind: "repeats", key: work, depth: 3 });
    likenesses.push({ name: "repeat", kind: "repeats", key: hashText(machineSignature(spec), work), depth: 7 });
  }
  if (subject !== undefined && inputs !== undefined) {
    likenesses.push({ name: "subject", kind: "repeats", key: hashText(subject, scope + 1), depth: 5 });
  }
  const labels = Object.entries(inputs ?? {}).filter(([, value]) => typeof value === "string");
  const parts = subject === undefined ? [] : subjectParts(subject).map((part, index) => [`#${index}`, part] as const);
  for (const [name, value] of [...labels.sort(([a], [b]) => (a < b ? -1 : 1)), ...parts].slice(0, MAX_LABELS)) {
    likenesses.push({ name: labelLikeness(name), kind: "recent", key: hashText(`${name}\0${value}`, scope), depth: 7 });
  }
  return likenesses;
}

/** Adds the last and the median duration of the runs that finished in `[sinceMs, beforeMs)`. */
export function addLikeness(
  context: ContextFeatures,
  timelines: Timelines,
  { name, key, depth }: Likeness,
  span: { sinceMs: number; beforeMs: number },
): void {
  const durations = timelines.durations(key, span, depth);
  if (durations.length === 0) return;
  context[medianFeature(name)] = median(durations);
  context[lastFeature(name)] = durations.at(-1)!;
}
