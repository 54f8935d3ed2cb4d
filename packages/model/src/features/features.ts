import type { TaskSpec } from "@runcast/contract";
import { rememberLast } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { namer } from "./names.ts";
import { subjectParts } from "./subject.ts";

/** Named values. A string is a label; an absent name is a missing value. */
export type Features = Map<string, number | string>;

/** Named numbers about what had finished before a task started. */
export type Context = Record<string, number>;

/** A feature's name starts with where it comes from. */
export const PREFIX = {
  input: "inputs.",
  machine: "machine.",
  limit: "limits.",
  /** Time and usage of upstream tasks, which are unknown until those have finished. */
  upstream: "upstream.",
  /** How slow this workflow run is, which is unknown until its first tasks have finished. */
  run: "run.",
  /** Durations of the task type's own earlier runs. */
  own: "own.",
} as const;

/** How many times longer the tasks of this workflow run take than the same work did before. */
export const SLOWNESS_FEATURE = `${PREFIX.run}slowness`;

/** What this work took in earlier workflow runs, times that. */
export const SCALED_FEATURE = `${PREFIX.run}scaled`;

/** Which piece of its scatter a task is. */
export const PIECE_FEATURE = "piece";

/** Inputs such as `has.age` name the columns of a data set. Where a run has some, each that it lacks is zero. */
export const INDICATOR_PREFIX = "has.";

/** Whether a scheduler that asks early may be without this feature. */
export const comesLate = (name: string) => name.startsWith(PREFIX.upstream) || name.startsWith(PREFIX.run);

/** Whether this feature moves with the task's own duration when that drifts. */
export const followsDrift = (name: string) => name.startsWith(PREFIX.own) || name.startsWith(PREFIX.run);

const inputFeature = namer(PREFIX.input);
const partFeature = namer("subject.");

/** The paper's pre-runtime parameters: the task's inputs, and the machine it is to run on. */
export function preRuntimeFeatures({ inputs, machine, limits, version }: TaskSpec): Features {
  const features: Features = new Map();
  for (const name in inputs) {
    const value = inputs[name]!;
    features.set(inputFeature(name), typeof value === "boolean" ? Number(value) : value);
  }
  if (machine?.provider !== undefined) features.set("machine.provider", machine.provider);
  if (machine?.type !== undefined) features.set("machine.type", machine.type);
  if (machine?.vcpus !== undefined) features.set("machine.vcpus", machine.vcpus);
  if (machine?.memoryBytes !== undefined) features.set("machine.memoryBytes", machine.memoryBytes);
  if (limits?.seconds !== undefined) features.set("limits.seconds", limits.seconds);
  if (limits?.memoryBytes !== undefined) features.set("limits.memoryBytes", limits.memoryBytes);
  if (version !== undefined) features.set("version", version);
  return features;
}

/** What the default model sees of the task itself. */
export function featuresOf(spec: TaskSpec): Features {
  const features = preRuntimeFeatures(spec);
  if (spec.subject !== undefined) {
    features.set("subject", spec.subject);
    subjectParts(spec.subject).forEach((part, index) => features.set(partFeature(`${index}`), part));
  }
  return features;
}

/** The cores that a task may use. Engines state them as the input `cpus`. */
export function coresOf({ inputs, machine }: TaskSpec): number | undefined {
  return (typeof inputs?.cpus === "number" ? inputs.cpus : machine?.vcpus) || undefined;
}

/** In alphabetical order. */
export const inputNames = rememberLast((inputs: TaskSpec["inputs"]): readonly string[] =>
  Object.keys(inputs ?? {}).sort(),
);

/**
 * Equal for the same work: the same version, subject and inputs, in whatever order those were written, on the same
 * kind of machine. Stored models hold these hashes, so the text must not change.
 */
export function workHash({ version, subject, machine, inputs }: Omit<TaskSpec, "workflow" | "task">): number {
  let text = `${version}\0${subject}\0${machine?.provider}\0${machine?.type}\0${machine?.vcpus}\0${machine?.memoryBytes}\0`;
  for (const name of inputNames(inputs)) text += `${name}\0${inputs![name]}\0`;
  return hashText(text);
}

/** Whether anything tells this task's work from that of others of its type. */
export function namesItsWork({ subject, inputs }: TaskSpec): boolean {
  return subject !== undefined || inputs !== undefined;
}
