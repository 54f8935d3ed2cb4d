import { eventLines } from "./formats/events.ts";
import type { Format, ImportContext, JsonFormat, Outcome, Reader, TextFormat } from "./formats/format.ts";
import { nextflowTrace } from "./formats/nextflow-trace.ts";
import { nextflowWeblog } from "./formats/nextflow-weblog.ts";
import { openLineage } from "./formats/openlineage.ts";
import { sacct } from "./formats/sacct.ts";
import { snakemakeLines, snakemakeTable } from "./formats/snakemake.ts";
import { swf } from "./formats/swf.ts";
import { table } from "./formats/table.ts";
import { wfFormat } from "./formats/wfformat.ts";
import { isObject, type JsonRecord, jsonRecords } from "./text/json.ts";
import { headLines } from "./text/lines.ts";
import { peek } from "./text/peek.ts";
import type { Source } from "./text/source.ts";

/** In the order in which they are tried. */
const JSON_FORMATS: JsonFormat[] = [eventLines, openLineage, nextflowWeblog, snakemakeLines, wfFormat];
const ENGINE_FORMATS: TextFormat[] = [snakemakeTable, sacct, nextflowTrace, swf];
const TABLE_NAMES = ["table", "csv", "tsv", "arff"];

/** Damaged or foreign records can come before the first one that shows the format. */
const RECORDS_TO_RECOGNISE_BY = 50;

/** Hands each file to the reader of its format. */
export class Readers {
  readonly #context: ImportContext;
  readonly #readers = new Map<object, Reader<never>>();

  constructor(context: ImportContext) {
    this.#context = context;
  }

  async open(source: Source): Promise<{ format: string; outcomes: AsyncIterable<Outcome> }> {
    if (!source.head.trim()) throw new Error("the file is empty");
    const { options } = this.#context;
    if (TABLE_NAMES.includes(options.format ?? "")) return this.#read(table, source, source.path);
    const allowed = <T extends { name: string }>(formats: T[]) =>
      formats.filter(({ name }) => (options.format ?? name) === name);
    const [jsonFormats, textFormats] = [allowed(JSON_FORMATS), allowed(ENGINE_FORMATS)];
    if (jsonFormats.length > 0 && (holdsJson(source) || textFormats.length === 0))
      return this.#readJson(source, jsonFormats);

    // A mapping of columns is meant for the table, even if it looks like an engine's file.
    const candidates = options.columns?.length ? [table] : [...textFormats, table];
    const format = options.format
      ? textFormats[0]
      : candidates.find((candidate) => candidate.recognises(source, options));
    if (!format)
      throw new Error("the format was not recognised; if it is one that Runcast reads, name it with --format");
    return this.#read(format, source, source.path);
  }

  async #readJson(source: Source, formats: JsonFormat[]) {
    const formatOf = (record?: JsonRecord) => {
      const value = record?.ok && record.value;
      return isObject(value) ? formats.find((format) => format.recognises(value, this.#context.options)) : undefined;
    };
    const { seen, all } = await peek(jsonRecords(source), (records) => {
      return records.length >= RECORDS_TO_RECOGNISE_BY || formatOf(records.at(-1)) !== undefined;
    });
    const format = formatOf(seen.at(-1));
    if (
      !format &&
      !this.#context.options.format &&
      seen.length > 0 &&
      seen.every((record) => record.ok && !hasId(record.value))
    ) {
      throw new Error("JSON of no known format: an event needs id and task, an OpenLineage event eventTime and run");
    }
    return this.#read(format ?? formats[0] ?? eventLines, all, source.path);
  }

  *finish(): Iterable<Outcome> {
    for (const reader of this.#readers.values()) yield* reader.finish?.() ?? [];
  }

  #read<Input>(format: Format<never, Input>, input: Input, path: string) {
    const reader = (this.#readers.get(format) as Reader<Input> | undefined) ?? format.createReader(this.#context);
    this.#readers.set(format, reader);
    return { format: format.name, outcomes: reader.read(input, path) };
  }
}

function hasId(value: unknown): boolean {
  return isObject(value) && "id" in value;
}

/** A title can stand above JSON too, but below a table's header a line of JSON is part of a cell. */
function holdsJson(source: Source): boolean {
  if (/^\s*(\[\s*)*(\{|[[\]]\s*$)/.test(source.head.slice(0, 1000))) return true;
  const lines = headLines(source, 5).map(({ text }) => text);
  const first = lines.findIndex((text) => text.startsWith('{"'));
  return first >= 0 && !/(\t.*){2}/.test(lines[0]?.slice(0, 200) ?? "");
}
