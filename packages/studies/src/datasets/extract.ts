import { statSync } from "node:fs";
import { parseWith, taskSpecSchema } from "@runcast/contract";
import { readTable, type Table } from "@runcast/importers";
import { type Inputs, loadExtractors, type NamedExtractor } from "./extractors.ts";

export interface DatasetOptions {
  /** Paths of the user's own extractors. */
  extractor?: readonly string[];
  delimiter?: string;
  encoding?: string;
}

/** A data set's size and every extractor's features, from one pass over it. */
export async function datasetFeatures(path: string, options: DatasetOptions = {}): Promise<Inputs> {
  const extractors = await loadExtractors(options.extractor);
  const features = await extract(await readDataset(path, options), extractors);
  return { bytes: statSync(path).size, ...features };
}

export async function extract({ columns, rows }: Table, extractors: readonly NamedExtractor[]): Promise<Inputs> {
  const passes = extractors.map(({ name, start }) => ({ name, pass: blaming(name, () => start(columns)) }));
  for await (const { cells } of rows) {
    for (const { name, pass } of passes) blaming(name, () => pass.row?.(cells));
  }
  let features: Inputs = {};
  for (const { name, pass } of passes) {
    const parsed = parseWith(taskSpecSchema.shape.inputs.unwrap(), await blaming(name, () => pass.finish()));
    if (!parsed.ok) throw new Error(`the extractor ${name} gave unusable features: ${parsed.reason}`);
    features = { ...features, ...parsed.value };
  }
  return features;
}

export async function readDataset(path: string, options: DatasetOptions): Promise<Table> {
  // Reading a pipe would use up the task's own input.
  if (path === "-" || statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error(`${path}: a data set must be a regular file`);
  }
  const { columns, rows } = await readTable(path, options);
  // A separator at the end of each line makes no column.
  return { columns: columns.slice(0, columns.findLastIndex(({ name }) => name !== "") + 1), rows };
}

function blaming<T>(extractor: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw new Error(`the extractor ${extractor} failed: ${(error as Error).message}`, { cause: error });
  }
}
