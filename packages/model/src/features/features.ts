import type { TaskSpec } from "@runcast/contract";
import { namer } from "./names.ts";

/** Named values. A string is a label; an absent name is a missing value. */
export type Features = Map<string, number | string>;

export const INPUT_PREFIX = "inputs.";
/** Inputs such as `has.age` name the columns of a data set. Where a run has some, each that it lacks is zero. */
export const INDICATOR_PREFIX = "has.";

const inputFeature = namer(INPUT_PREFIX);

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

/** The same text for the same inputs, in whatever order they were written. */
export function inputsSignature({ inputs = {} }: TaskSpec): string {
  let signature = "";
  for (const name of Object.keys(inputs).sort()) signature += `${name}\0${inputs[name]}\0`;
  return signature;
}

export function machineSignature({ machine }: TaskSpec): string {
  return `${machine?.provider}\0${machine?.type}\0${machine?.vcpus}\0${machine?.memoryBytes}`;
}
