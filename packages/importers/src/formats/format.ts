import type { ImportOptions } from "../options.ts";
import type { Place } from "../summary.ts";
import type { JsonRecord } from "../text/json.ts";
import type { Source } from "../text/source.ts";

/** What became of one row. With neither `event` nor `skipped`, it went into the event of another row. */
export interface Outcome extends Place {
  /** Not checked yet: every format's events pass the contract's schema in one place. */
  event?: unknown;
  skipped?: string;
}

export interface ImportContext {
  options: ImportOptions;
  /** Tells the user of an assumption, once. */
  note: (text: string) => void;
}

/** One reader serves all the files of its format in an import, since the halves of a run can lie in two files. */
export interface Reader<Input> {
  read(input: Input, path: string): AsyncIterable<Outcome>;
  /** What was still waiting for a later row when the last file ended. */
  finish?(): Iterable<Outcome>;
}

export interface Format<Sample, Input> {
  name: string;
  recognises(sample: Sample): boolean;
  createReader(context: ImportContext): Reader<Input>;
}

export type TextFormat = Format<Source, Source>;
export type JsonFormat = Format<Record<string, unknown>, AsyncIterable<JsonRecord>>;
