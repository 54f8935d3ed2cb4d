import type { TaskEventInput } from "@runcast/contract";
import type { ImportOptions } from "../options.ts";
import type { Place } from "../summary.ts";
import type { JsonRecord } from "../text/json.ts";
import type { Source } from "../text/source.ts";
import type { NextflowJobs } from "./nextflow/jobs.ts";

/** What became of one row. With only a place, it went into the event of another row. */
export interface Outcome<Event = unknown> extends Place {
  /** Not checked yet: every format's events pass the contract's schema in one place. */
  event?: Event;
  skipped?: string;
  /** The value that the row was skipped for. */
  example?: string;
  isRepeat?: boolean;
  /** Where a format's ids need not be unique: what tells this run from another with its id. */
  identity?: string;
  /** What all records of this task share, in any file. Those that agree on their outcome and times become one event. */
  mergeKey?: string;
}

export type EventOutcome = Outcome & { event: TaskEventInput };

export type Ending = Pick<TaskEventInput, "status" | "endReason">;

export interface JobNames {
  task: string;
  subject?: string;
}

export interface ImportContext {
  options: ImportOptions;
  /** Tells the user of an assumption, once. */
  note: (text: string) => void;
  /** For times written with no zone. */
  toEpochMs: (wallClockMs: number) => number;
  /** The time that the clocks of `--timezone` showed. */
  toWallClockMs: (epochMs: number) => number;
  nextflowJobs: NextflowJobs;
}

/** One reader serves all the files of its format in an import, since the halves of a run can lie in two files. */
export interface Reader<Input> {
  read(input: Input, path: string): AsyncIterable<Outcome>;
  /** What was still waiting for a later row when the last file ended. */
  finish?(): Iterable<Outcome> | AsyncIterable<Outcome>;
}

export interface Format<Sample, Input> {
  name: string;
  recognises(sample: Sample, options: ImportOptions): boolean;
  createReader(context: ImportContext): Reader<Input>;
}

export type TextFormat = Format<Source, Source>;
export type JsonFormat = Format<Record<string, unknown>, AsyncIterable<JsonRecord>>;
