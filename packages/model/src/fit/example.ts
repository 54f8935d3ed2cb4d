import type { TaskSpec, Usage } from "@runcast/contract";
import { type Features, inputsSignature, machineSignature, preRuntimeFeatures } from "../features/features.ts";
import { subjectParts } from "../features/subject.ts";
import { hashText } from "../hash.ts";
import type { ContextFeatures } from "../journal.ts";

/** What a model is asked about. */
export interface Question {
  spec: TaskSpec;
  context: ContextFeatures;
  /** How much slower than average its machine is, on the log scale. */
  slowness: number;
}

/** A training row. */
export interface Example extends Question {
  seconds: number;
  usage: Usage | undefined;
  weight: number;
  /** Then `seconds` is only a lower bound. */
  isRunning: boolean;
}

export function featuresOf({ spec, context }: Question): Features {
  const features = preRuntimeFeatures(spec);
  if (spec.subject !== undefined) {
    features.set("subject", spec.subject);
    for (const [index, part] of subjectParts(spec.subject).entries()) features.set(`subject.${index}`, part);
  }
  for (const name in context) features.set(name, context[name]!);
  return features;
}

export function withoutFeatures(example: Example, isDropped: (name: string) => boolean): Example {
  return {
    ...example,
    context: Object.fromEntries(Object.entries(example.context).filter(([name]) => !isDropped(name))),
  };
}

/** Equal for the same input on the same kind of machine; undefined where nothing identifies the input. */
export function workOf(spec: TaskSpec): number | undefined {
  if (spec.inputs === undefined && spec.subject === undefined) return undefined;
  return hashText(`${spec.version}\0${spec.subject}\0${machineSignature(spec)}\0${inputsSignature(spec)}`);
}
