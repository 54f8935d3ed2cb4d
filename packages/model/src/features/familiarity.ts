import type { TaskSpec, WarningCode } from "@runcast/contract";
import { byFrequency } from "../numbers/collections.ts";
import { largestOf } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import { INDICATOR_PREFIX } from "./features.ts";

const { maxRememberedValues, usualPresence, idLikeShare, farFactor } = PARAMETERS.features;

interface SeenInput {
  isUsual: boolean;
  range?: [low: number, high: number];
  labels?: string[];
}

/** What a model's training runs had in them. */
export interface Familiarity {
  providers: string[];
  types: string[];
  versions: string[];
  inputs: Map<string, SeenInput>;
  hasSubjects: boolean;
  /** The longest time limit that a run stated. */
  longestLimitSeconds?: number;
}

export interface Warning {
  code: WarningCode;
  detail: string;
}

export function familiarityOf(specs: readonly TaskSpec[]): Familiarity {
  const commonest = (values: (string | undefined)[], limit: number = maxRememberedValues) =>
    byFrequency(values.filter((value) => value !== undefined))
      .slice(0, limit)
      .map(([value]) => value);
  const inputs = new Map<string, SeenInput>();
  for (const name of commonest(
    specs.flatMap((spec) => Object.keys(spec.inputs ?? {})),
    4 * maxRememberedValues,
  )) {
    const values = specs.map((spec) => inputOf(spec, name)).filter((value) => value !== undefined);
    const numbers = values
      .filter((value) => typeof value !== "string")
      .map(Number)
      .sort((a, b) => a - b);
    const labels = [...new Set(values.filter((value) => typeof value === "string"))];
    const isCategory = labels.length <= Math.min(maxRememberedValues, Math.max(2, idLikeShare * values.length));
    inputs.set(name, {
      isUsual: values.length >= usualPresence * specs.length,
      range: numbers.length > 0 ? [numbers[0]!, numbers.at(-1)!] : undefined,
      labels: isCategory ? labels : undefined,
    });
  }
  return {
    providers: commonest(specs.map(({ machine }) => machine?.provider)),
    types: commonest(specs.map(({ machine }) => machine?.type)),
    versions: commonest(specs.map(({ version }) => version)),
    inputs,
    hasSubjects: specs.filter(({ subject }) => subject !== undefined).length >= usualPresence * specs.length,
    longestLimitSeconds: largestOf(specs.map(({ limits }) => limits?.seconds ?? 0)) || undefined,
  };
}

/** What about this request lies outside the model's experience. */
export function warningsFor(
  spec: TaskSpec,
  { providers, types, versions, inputs, hasSubjects, longestLimitSeconds = Infinity }: Familiarity,
): Warning[] {
  const warnings: Warning[] = [];
  const expect = (code: WarningCode, field: string, value: string | undefined, seen: string[]) => {
    if (value !== undefined && !seen.includes(value)) warnings.push({ code, detail: `no run had this ${field}` });
  };
  expect("unseen-machine", "machine.provider", spec.machine?.provider, providers);
  expect("unseen-machine", "machine.type", spec.machine?.type, types);
  expect("unseen-version", "version", spec.version, versions);
  if ((spec.limits?.seconds ?? 0) > farFactor * longestLimitSeconds)
    warnings.push({ code: "input-out-of-range", detail: `limits.seconds was at most ${longestLimitSeconds}` });
  // Where an engine reports no inputs, the subject is all that tells a large task from a small one.
  if (hasSubjects && spec.subject === undefined && !spec.inputs && !spec.parents)
    warnings.push({ code: "missing-input", detail: "subject" });
  for (const [name, { isUsual }] of inputs) {
    if (isUsual && inputOf(spec, name) === undefined && !isAbsentColumn(spec, name))
      warnings.push({ code: "missing-input", detail: `inputs.${name}` });
  }
  for (const name in spec.inputs) {
    const value = spec.inputs[name]!;
    const seen = inputs.get(name);
    if (!seen) warnings.push({ code: "unknown-input", detail: `no run had inputs.${name}` });
    else if (typeof value === "string") {
      if (seen.labels) expect("input-out-of-range", `value of inputs.${name}`, value, seen.labels);
    } else if (!seen.range || Number(value) < seen.range[0] || Number(value) > seen.range[1]) {
      warnings.push({
        code: "input-out-of-range",
        detail: `inputs.${name} was ${seen.range?.join(" to ") ?? "never a number"}`,
      });
    }
  }
  return warnings;
}

function isAbsentColumn({ inputs = {} }: TaskSpec, name: string): boolean {
  return name.startsWith(INDICATOR_PREFIX) && Object.keys(inputs).some((other) => other.startsWith(INDICATOR_PREFIX));
}

function inputOf({ inputs }: TaskSpec, name: string) {
  return inputs && Object.hasOwn(inputs, name) ? inputs[name] : undefined;
}
