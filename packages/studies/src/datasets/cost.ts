import { type DatasetOptions, extract, readDataset } from "./extract.ts";
import { type Inputs, loadExtractors } from "./extractors.ts";

export interface ExtractionCost {
  rows: number;
  seconds: number;
}

/** Times one pass over a data set with only the extractors that the given inputs come from. */
export type ExtractionTimer = (inputs: readonly string[]) => Promise<ExtractionCost | undefined>;

export async function extractionTimer(path: string, options: DatasetOptions): Promise<ExtractionTimer> {
  const extractors = await loadExtractors(options.extractor);
  // These passes find out what each extractor gives, and leave the file cached and the code compiled for all alike.
  const given: Inputs[] = [];
  for (const extractor of extractors) given.push(await extract(await readDataset(path, options), [extractor]));
  const rows = Number(given.find((features) => "rows" in features)?.rows);

  return async (inputs) => {
    const needed = extractors.filter((_, at) => inputs.some((name) => Object.hasOwn(given[at]!, name)));
    if (needed.length === 0) return undefined;
    const startMs = performance.now();
    await extract(await readDataset(path, options), needed);
    return { rows, seconds: (performance.now() - startMs) / 1000 };
  };
}
