import type { SucceededEvent } from "@runcast/contract";
import { PREFIX, preRuntimeFeatures } from "@runcast/model";
import { ownerOf, type TaskHistory, unknownName } from "../history.ts";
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

/** A feature that was asked for, and that one task type's runs cannot teach anything by. */
export interface UnusableFeature {
  feature: string;
  reason: string;
}

interface Columns {
  kinds: Map<string, "number" | "label">;
  /** Whose they are, for an error. */
  owner: string;
}

/** Checks the options against all the histories, and gives for each the sets that its runs can fill. */
export function featureSetsOf(
  histories: readonly TaskHistory[],
  options: FeatureSetOptions,
): { sets: FeatureSet[]; unusable: UnusableFeature[] }[] {
  const known: Columns = { kinds: new Map(), owner: ownerOf(histories) };
  for (const run of histories.flatMap(({ runs }) => runs)) {
    for (const [name, value] of preRuntimeFeatures(run)) {
      if (known.kinds.get(name) !== "number") known.kinds.set(name, typeof value === "number" ? "number" : "label");
    }
  }
  const own = options.sets?.map(([name, patterns]) => ({
    name,
    features: patterns.flatMap((pattern) => columnsMatching(pattern, known)),
  }));
  const complexity = options.complexity ? [complexitySet(options.complexity, options.definitions ?? [], known)] : [];

  const asked = new Set([...(own ?? []), ...complexity].flatMap(({ features }) => features));

  return histories.map(({ runs }) => {
    const useful = usefulParameters(runs).preRuntime;
    const filled = (sets: FeatureSet[]) =>
      sets
        .map((set) => ({ ...set, features: useful.filter((name) => set.features.includes(name)) }))
        .filter(({ features }) => features.length > 0);
    return {
      sets: [...(own ? filled(own) : distinct(filled(usualSets(useful)))), ...filled(complexity)],
      unusable: [...asked]
        .filter((name) => !useful.includes(name))
        .map((name) => ({ feature: shortName(name), reason: whyUnusable(name, runs) })),
    };
  });
}

function whyUnusable(feature: string, runs: readonly SucceededEvent[]): string {
  const values = runs.map((run) => preRuntimeFeatures(run).get(feature)).filter((value) => value !== undefined);
  const distinctValues = new Set(values).size;
  if (distinctValues === 0) return "stated by none of its runs";
  if (distinctValues === 1) return "the same in every run that states it";
  const isId = distinctValues === values.length && typeof values[0] === "string";
  return isId ? "different in every run, like an id" : "beyond the most columns that a model takes";
}

/** From the cheapest to the fullest. */
function usualSets(useful: string[]): FeatureSet[] {
  const inputs = (...names: string[]) => names.map((name) => PREFIX.input + name);
  const columnCounts = inputs("numericColumns", "categoricalColumns").filter((name) => useful.includes(name));
  const indicators = useful.filter((name) => matches(INDICATORS, name));
  const withRows = (features: string[]) => (features.length > 0 ? [...inputs("rows"), ...features] : []);
  return [
    { name: "size", features: inputs("bytes") },
    { name: "counts", features: withRows(columnCounts) },
    { name: "indicators", features: withRows(indicators) },
    { name: "all inputs", features: useful.filter((name) => name.startsWith(PREFIX.input)) },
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
  known: Columns,
): FeatureSet {
  const features: string[] = [];
  const column: Resolve = (name) => {
    const [feature = ""] = columnsMatching(name, known);
    if (known.kinds.get(feature) === "label") throw new Error(`"${name}" is not a number`);
    features.push(feature);
    return feature;
  };
  const meanings = new Map([
    ...USUAL_DEFINITIONS.filter(([name]) => !known.kinds.has(PREFIX.input + name)),
    ...definitions,
  ]);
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

function columnsMatching(pattern: string, { kinds, owner }: Columns): string[] {
  const names = [...kinds.keys()];
  const found = names.filter((name) => matches(PREFIX.input + pattern, name) || matches(pattern, name));
  if (found.length === 0) throw unknownName("column", pattern, names.map(shortName), owner);
  return found;
}
