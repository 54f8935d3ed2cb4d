import { hasEnded, LIMITS, parseEvent, type TaskEvent } from "@runcast/contract";
import { ExternalSort } from "./external-sort.ts";
import { FingerprintCounts } from "./fingerprints.ts";
import type { Outcome } from "./formats/format.ts";
import { NextflowJobs } from "./formats/nextflow/jobs.ts";
import { RecordMerger } from "./merge.ts";
import { applyNaming } from "./naming.ts";
import type { ImportOptions } from "./options.ts";
import { Readers } from "./recognise.ts";
import { ImportSummary, type Place, suchAs } from "./summary.ts";
import { filesUnder, inNameOrder } from "./text/files.ts";
import { openSource, type Source } from "./text/source.ts";
import { digest } from "./values/records.ts";
import { TimeZone } from "./values/time-zone.ts";

export interface ImportedEvent extends Place {
  event: TaskEvent;
}

/** One pass over history files of any format. Repeats of a finished id are dropped. */
export class HistoryImport {
  readonly summary = new ImportSummary();
  readonly #options: ImportOptions;
  readonly #readers: Readers;
  readonly #finishedIds = new FingerprintCounts();
  readonly #identities = new FingerprintCounts();
  /** Why each file has given no event so far. A file leaves this map with its first event. */
  readonly #barren = new Map<string, string>();
  #merger?: RecordMerger;

  constructor(options: ImportOptions = {}) {
    this.#options = options;
    const note = (text: string) => this.summary.note(text);
    const zone = options.timezone === undefined ? undefined : new TimeZone(options.timezone);
    const toEpochMs = (wallClockMs: number) => {
      if (zone) return zone.toEpochMs(wallClockMs);
      note("times with no zone were read as UTC; --timezone names another");
      return wallClockMs;
    };
    const toWallClockMs = (epochMs: number) => zone?.toWallClockMs(epochMs) ?? epochMs;
    this.#readers = new Readers({ options, note, toEpochMs, toWallClockMs, nextflowJobs: new NextflowJobs() });
  }

  /** Paths name files, folders, or standard input as `-`. After the last event, throws if one of them gave none. */
  async *read(paths: string[]): AsyncGenerator<ImportedEvent> {
    const filesByPath = new Map<string, string[]>();
    for (const path of paths) filesByPath.set(path, (await filesUnder(path)) ?? [path]);
    const files = paths.flatMap((path) => filesByPath.get(path) ?? []);
    // One file has nothing to be merged with, and so can stream.
    if (files.length > 1) this.#merger = new RecordMerger();
    try {
      for (const file of files) yield* this.#readFile(file);
      yield* this.#admitAll(this.#readers.finish());
    } finally {
      const held = this.#merger?.drain() ?? [];
      this.#merger = undefined;
      yield* this.#admitAll(held);
    }
    const problems = [...filesByPath].flatMap(([path, files]) => this.#problemWith(path, files) ?? []);
    if (problems.length > 0) throw new Error(problems.join("\n"));
    if (this.summary.events === 0) throw new Error("no events: every row was skipped or ignored");
  }

  /**
   * The same events as they would have come live, however the paths are listed. Those without times come last, in the
   * order of their files. What was read before an error still comes, ahead of the error.
   */
  async *readByFinishTime(paths: string[]): AsyncGenerator<ImportedEvent> {
    const events = new ExternalSort<ImportedEvent>();
    try {
      for await (const imported of this.read(inNameOrder(paths))) events.add(arrivalMs(imported.event), imported);
    } finally {
      yield* events.drain();
    }
  }

  async *#readFile(path: string): AsyncGenerator<ImportedEvent> {
    this.#barren.set(path, NO_ROWS);
    let source: Source | undefined;
    try {
      source = await openSource(path, this.#options.encoding);
      const { format, outcomes } = await this.#readers.open(source);
      this.summary.countFile(format);
      yield* this.#admitAll(outcomes);
    } catch (error) {
      const { message } = error as Error;
      // Only the importer's own refusals, which are plain errors, can mean that the file is of some other kind.
      if ((error as Error).constructor !== Error || !this.#barren.has(path))
        throw new Error(`${path}: ${message}`, { cause: error });
      this.#barren.set(path, message);
    } finally {
      source?.close();
    }
  }

  async *#admitAll(outcomes: Iterable<Outcome> | AsyncIterable<Outcome>): AsyncGenerator<ImportedEvent> {
    for await (const outcome of outcomes) {
      if (this.#merger && outcome.event && outcome.mergeKey) {
        this.#merger.add(outcome.mergeKey, outcome);
        this.#barren.delete(outcome.path);
      } else {
        const imported = this.#admit(outcome);
        if (imported) yield imported;
      }
    }
  }

  #admit(outcome: Outcome): ImportedEvent | undefined {
    const { path, line } = outcome;
    this.summary.rows += 1;
    if (outcome.skipped !== undefined) return this.#skip(outcome.skipped, outcome);
    if (outcome.isRepeat) this.summary.repeats += 1;
    const parsed = outcome.event === undefined ? undefined : parseEvent(outcome.event);
    if (parsed?.ok === false) return this.#skip(parsed.reason, outcome);
    this.#barren.delete(path);
    if (!parsed) return undefined;

    const event = this.#options.naming ? applyNaming(parsed.value, this.#options.naming) : parsed.value;
    if (!event) return this.#skip("ignored by a rule", outcome);
    if (!this.#isNew(event, outcome.identity)) {
      this.summary.repeats += 1;
      return undefined;
    }
    this.summary.events += 1;
    return { path, line, event };
  }

  /** The first run with an id keeps it. A different run with the same id gets a suffix, so that it counts too. */
  #isNew(event: TaskEvent, identity?: string): boolean {
    const key = `${event.workflow.length}:${event.workflow}${event.id}`;
    if (!hasEnded(event)) return !this.#finishedIds.has(key);
    const isFirst = this.#finishedIds.add(key) === 1;
    if (identity === undefined) return isFirst;
    if (this.#identities.add(`${key} ${identity}`) > 1) return false;
    if (isFirst) return true;
    this.summary.note("different runs share an id; all but the first of each got a suffix");
    event.id = `${event.id.slice(0, LIMITS.nameCharacters - 21)}#${digest([event.id, identity])}`;
    return true;
  }

  #skip(reason: string, { path, line, example }: Outcome): undefined {
    this.summary.skip(reason, { path, line }, example);
    if (this.#barren.get(path) === NO_ROWS)
      this.#barren.set(path, `no usable row; line ${line}: ${reason}${suchAs(example)}`);
  }

  /** A folder may hold other files too, so there only a folder without any event is an error. */
  #problemWith(path: string, files: string[]): string | undefined {
    if (files.length === 0) return `${path}: the folder holds no files`;
    const problems = files.flatMap((file) => (this.#barren.has(file) ? `${file}: ${this.#barren.get(file)}` : []));
    if (problems.length === files.length) return problems.slice(0, 5).join("\n");
    for (const problem of problems) this.summary.note(`left out ${problem}`);
    return undefined;
  }
}

const NO_ROWS = "the file holds no runs";

/** When a live producer would have sent the event: at the run's end, or at its start if it is still running. */
function arrivalMs({ startedAt, finishedAt, durationSeconds = 0 }: TaskEvent): number {
  if (finishedAt) return Date.parse(finishedAt);
  return startedAt ? Date.parse(startedAt) + durationSeconds * 1000 : Number.MAX_SAFE_INTEGER;
}
