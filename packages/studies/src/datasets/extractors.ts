import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { InputValue } from "@runcast/contract";
import { type Column, parseNumber, type TableRow } from "@runcast/importers";
import { INDICATOR_PREFIX } from "@runcast/model";

export type Inputs = Record<string, InputValue>;

/** Called with a data set's columns. What it returns is shown each row, and then asked for its features. */
export type Extractor = (columns: readonly Column[]) => {
  row?(cells: TableRow["cells"]): void;
  finish(): Inputs | Promise<Inputs>;
};

export interface NamedExtractor {
  name: string;
  start: Extractor;
}

/** A wider data set gets no indicators: they would pass the limit on an event's inputs, and teach nothing. */
const MAX_INDICATORS = 500;
const MISSING = /^(\?|na|n\/a|nan|null|none)$/i;

const rows: Extractor = () => {
  let count = 0;
  return { row: () => count++, finish: () => ({ rows: count }) };
};

/** ARFF declares its kinds. In CSV most of a column's values decide, so a row of units or one stray cell does not. */
const counts: Extractor = (columns) => {
  const votes = columns.map(({ kind }): number => (kind === "numeric" || kind === "date" ? 1 : 0));
  const undeclared = [...columns.keys()].filter((at) => columns[at]!.kind === undefined);
  return {
    row(cells) {
      for (const at of undeclared) votes[at]! += voteForNumeric(cells[at]);
    },
    finish() {
      const numericColumns = votes.filter((balance) => balance > 0).length;
      return { numericColumns, categoricalColumns: columns.length - numericColumns };
    },
  };
};

const indicators: Extractor = (columns) => {
  const named = columns.length > MAX_INDICATORS ? [] : columns.filter(({ name }) => name !== "");
  return { finish: () => Object.fromEntries(named.map(({ name }) => [INDICATOR_PREFIX + name, 1])) };
};

const BUILT_IN = Object.entries({ rows, counts, indicators }).map(([name, start]) => ({ name, start }));

/** Ours, then the default export of each of the user's modules. */
export async function loadExtractors(modulePaths: readonly string[] = []): Promise<NamedExtractor[]> {
  return [...BUILT_IN, ...(await Promise.all(modulePaths.map(loadExtractor)))];
}

async function loadExtractor(path: string): Promise<NamedExtractor> {
  const loaded = await import(pathToFileURL(resolve(path)).href).catch((error: Error) => {
    throw new Error(`the extractor ${path} cannot be loaded: ${error.message}`, { cause: error });
  });
  if (typeof loaded.default !== "function") throw new Error(`the extractor ${path} must export a function as default`);
  return { name: path, start: loaded.default };
}

function voteForNumeric(cell: string | undefined): number {
  if (cell === undefined || MISSING.test(cell)) return 0;
  return parseNumber(cell, "point") === undefined ? -1 : 1;
}
