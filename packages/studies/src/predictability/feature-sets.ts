import type { SucceededEvent } from "@runcast/contract";
import { INPUT_PREFIX, preRuntimeFeatures } from "@runcast/model";
import { unknownName } from "../history.ts";
import { INDICATORS, matches, shortName, usefulParameters } from "../parameters.ts";
import { parseExpression, type Resolve } from "./expression.ts";
import { type Term, withLowerOrders } from "./terms.ts";

export interface FeatureSet {
  name: string;
  features: string[];
  terms?: Term[];
}

export interface FeatureSetOptions {
  /** The user's own sets, as names and patterns, in place of the usual ones. */
  sets?: readonly (readonly [name: string, patterns: readonly string[]])[];
  complexity?: readonly string[];
  /** Short names for use in `complexity`, and the expressions they stand for. */
  definitions?: readonly (readonly [name: string, expression: string])[];
}

/** Miu and Missier's notation. */
const USUAL_DEFINITIONS = Object.entries({
  N: "rows",
  p: "numericColumns + categoricalColumns",
  pnum: "numericColumns",
  pcat: "categoricalColumns",
});

/** Checks the options against the whole history. What it returns gives the sets that one task type's runs can fill. */
export function featureSetsFor(
  allRuns: readonly SucceededEvent[],
  options: FeatureSetOptions,
): (runs: readonly SucceededEvent[]) => FeatureSet[] {
  const known = new Map<string, "number" | "label">();
  for (const run of allRuns) {
    for (const [name, value] of preRuntimeFeatures(run)) {
      if (known.get(name) !== "number") known.set(name, typeof value === "number" ? "number" : "label");
    }
  }
  const own = options.sets?.map(([name, patterns]) => ({
    name,
    features: patterns.flatMap((pattern) => columnsMatching(pattern, known)),
  }));
  const complexity = options.complexity ? [complexitySet(options.complexity, options.definitions ?? [], known)] : [];

  return (runs) => {
    const useful = usefulParameters(runs).preRuntime;
    const filled = (sets: FeatureSet[]) =>
      sets
        .map((set) => ({ ...set, features: useful.filter((name) => set.features.includes(name)) }))
        .filter(({ features }) => features.length > 0);
    return [...(own ? filled(own) : distinct(filled(usualSets(useful)))), ...filled(complexity)];
  };
}

/** From the cheapest to the fullest. */
function usualSets(useful: string[]): FeatureSet[] {
  const inputs = (...names: string[]) => names.map((name) => INPUT_PREFIX + name);
  const columnCounts = inputs("numericColumns", "categoricalColumns").filter((name) => useful.includes(name));
  const indicators = useful.filter((name) => matches(INDICATORS, name));
  const withRows = (features: string[]) => (features.length > 0 ? [...inputs("rows"), ...features] : []);
  return [
    { name: "size", features: inputs("bytes") },
    { name: "counts", features: withRows(columnCounts) },
    { name: "indicators", features: withRows(indicators) },
    { name: "all inputs", features: useful.filter((name) => name.startsWith(INPUT_PREFIX)) },
    { name: "inputs and setting", features: useful },
  ];
}

function distinct(sets: FeatureSet[]): FeatureSet[] {
  const keys = sets.map(({ features }) => JSON.stringify(features));
  return sets.filter((_, at) => keys.indexOf(keys[at]!) === at);
}

function complexitySet(
  texts: readonly string[],
  definitions: NonNullable<FeatureSetOptions["definitions"]>,
  known: Map<string, "number" | "label">,
): FeatureSet {
  const features: string[] = [];
  const column: Resolve = (name) => {
    const [feature = ""] = columnsMatching(name, known);
    if (known.get(feature) === "label") throw new Error(`"${name}" is not a number`);
    features.push(feature);
    return feature;
  };
  const meanings = new Map([...USUAL_DEFINITIONS.filter(([name]) => !known.has(INPUT_PREFIX + name)), ...definitions]);
  const resolve: Resolve = (name) => (meanings.has(name) ? parseExpression(meanings.get(name)!, column) : column(name));
  const expressions = texts.map((text) => {
    try {
      return parseExpression(text, resolve);
    } catch (error) {
      throw new Error(`the complexity term "${text.slice(0, 100)}": ${(error as Error).message}`, { cause: error });
    }
  });
  if (features.length === 0) throw new Error("a complexity term must name a column of the history");
  return { name: "complexity", features, terms: withLowerOrders(expressions) };
}

function columnsMatching(pattern: string, known: Map<string, unknown>): string[] {
  const names = [...known.keys()];
  const found = names.filter((name) => matches(INPUT_PREFIX + pattern, name) || matches(pattern, name));
  if (found.length === 0) throw unknownName("column", pattern, names.map(shortName));
  return found;
}
