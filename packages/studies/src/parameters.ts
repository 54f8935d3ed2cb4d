import type { SucceededEvent } from "@runcast/contract";
import { FeatureEncoder, type Features, INDICATOR_PREFIX, PREFIX, preRuntimeFeatures } from "@runcast/model";

const USAGE_PREFIX = "usage.";
export const INDICATORS = `${PREFIX.input}${INDICATOR_PREFIX}*`;

/** Pham et al.'s Table 1: what was known before a run, and what was measured during it. */
export function parametersOf(run: SucceededEvent): Features {
  const parameters = preRuntimeFeatures(run);
  for (const [field, value] of Object.entries(run.usage ?? {})) {
    if (value !== undefined) parameters.set(USAGE_PREFIX + field, value);
  }
  return parameters;
}

/** The parameters that a model could learn from: those that vary, and are not ids. */
export function usefulParameters(runs: readonly SucceededEvent[]): { preRuntime: string[]; usage: string[] } {
  const names = FeatureEncoder.fit(runs.map(parametersOf)).columns.map(({ name }) => name);
  return {
    preRuntime: names.filter((name) => !name.startsWith(USAGE_PREFIX)),
    usage: names.filter((name) => name.startsWith(USAGE_PREFIX)),
  };
}

/** A pattern is a name, or the start of names and then `*`. */
export function matches(pattern: string, name: string): boolean {
  return name === pattern || (pattern.endsWith("*") && name.startsWith(pattern.slice(0, -1)));
}

/** The names, with all column indicators as one pattern. */
export function grouped(names: readonly string[], indicators = INDICATORS): string[] {
  return [...new Set(names.map((name) => (matches(indicators, name) ? indicators : name)))];
}

/** Inputs go by their own names wherever users read or write them. */
export function shortName(name: string): string {
  return name.startsWith(PREFIX.input) && name !== `${PREFIX.input}*` ? name.slice(PREFIX.input.length) : name;
}
