import { airflowRecords, airflowTable } from "./formats/airflow.ts";
import { argo } from "./formats/argo.ts";
import { cromwell } from "./formats/cromwell.ts";
import { dbtResults } from "./formats/dbt.ts";
import { eventLines } from "./formats/events.ts";
import { adviceOnForeign } from "./formats/foreign.ts";
import type { Format, ImportContext, JsonFormat, Outcome, Reader, TextFormat } from "./formats/format.ts";
import { nextflowReport } from "./formats/nextflow/report.ts";
import { seqera } from "./formats/nextflow/seqera.ts";
import { nextflowTrace } from "./formats/nextflow/trace.ts";
import { nextflowWeblog } from "./formats/nextflow/weblog.ts";
import { openLineage } from "./formats/openlineage/files.ts";
import { pbsAccounting } from "./formats/pbs/accounting.ts";
import { qstatJson, qstatText } from "./formats/pbs/qstat.ts";
import { sacct } from "./formats/slurm/sacct.ts";
import { sacctJson } from "./formats/slurm/sacct-json.ts";
import { snakemakeLines, snakemakeTable } from "./formats/snakemake.ts";
import { swf } from "./formats/swf.ts";
import { jsonTable, table } from "./formats/table.ts";
import { wfFormat } from "./formats/wfformat.ts";
import type { Pair } from "./options.ts";
import { isObject, type JsonRecord, jsonRecords } from "./text/json.ts";
import { headLines } from "./text/lines.ts";
import { peek } from "./text/peek.ts";
import type { Source } from "./text/source.ts";

/** In the order in which they are tried. */
const JSON_FORMATS: JsonFormat[] = [
  eventLines,
  airflowRecords,
  openLineage,
  nextflowWeblog,
  snakemakeLines,
  seqera,
  qstatJson,
  wfFormat,
  sacctJson,
  cromwell,
  dbtResults,
  argo,
];
const TEXT_FORMATS: TextFormat[] = [
  nextflowReport,
  pbsAccounting,
  qstatText,
  snakemakeTable,
  sacct,
  airflowTable,
  nextflowTrace,
  swf,
];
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
    const isJson = !nextflowReport.recognises(source, options) && holdsJson(source);
    if (TABLE_NAMES.includes(options.format ?? "")) {
      return isJson ? this.#read(jsonTable, jsonRecords(source), source.path) : this.#read(table, source, source.path);
    }
    const allowed = <T extends { name: string }>(formats: T[]) =>
      formats.filter(({ name }) => (options.format ?? name) === name);
    const [jsonFormats, textFormats] = [allowed(JSON_FORMATS), allowed(TEXT_FORMATS)];
    if (jsonFormats.length > 0 && (isJson || textFormats.length === 0)) return this.#readJson(source, jsonFormats);

    // A mapping of columns is meant for the table, even if it looks like an engine's file.
    if (options.columns?.length && !options.format) return this.#read(table, source, source.path);
    const recognised = textFormats.find((format) => format.recognises(source, options));
    const advice = recognised ? undefined : adviceOnForeign(source);
    if (advice) throw new Error(advice);
    const format = recognised ?? (options.format ? textFormats.at(-1) : table.recognises(source, options) && table);
    if (!format)
      throw new Error("the format was not recognised; if it is one that Runcast reads, name it with --format");
    return this.#read(format, source, source.path);
  }

  async #readJson(source: Source, formats: JsonFormat[]) {
    const { options } = this.#context;
    const formatOf = (record?: JsonRecord) => {
      const value = record?.ok && record.value;
      return isObject(value) ? formats.find((format) => format.recognises(value, options)) : undefined;
    };
    const { seen, all } = await peek(jsonRecords(source), (records) => {
      return records.length >= RECORDS_TO_RECOGNISE_BY || formatOf(records.at(-1)) !== undefined;
    });
    const format = formatOf(seen.at(-1));
    if (options.format) return this.#read(format ?? formats[0] ?? eventLines, all, source.path);
    const advice = format || options.columns?.length ? undefined : adviceOnForeign(source);
    if (advice) throw new Error(advice);
    // Records can have an id and a task without being events, and then the mapping names a column that they have.
    const records = seen.flatMap((record) => (record.ok && isObject(record.value) ? [record.value] : []));
    const hasColumn = ([, column]: Pair) => (column.split(/[.:]/, 1)[0] ?? "") in (records.at(-1) ?? {});
    const isMapped = Boolean(options.columns?.length) && (format !== eventLines || options.columns?.every(hasColumn));
    const isTable = records.length > 0 && (!format || isMapped);
    return this.#read(isTable ? jsonTable : (format ?? eventLines), all, source.path);
  }

  async *finish(): AsyncIterable<Outcome> {
    for (const reader of this.#readers.values()) yield* reader.finish?.() ?? [];
  }

  #read<Input>(format: Format<never, Input>, input: Input, path: string) {
    const reader = (this.#readers.get(format) as Reader<Input> | undefined) ?? format.createReader(this.#context);
    this.#readers.set(format, reader);
    return { format: format.name, outcomes: reader.read(input, path) };
  }
}

/** A title can stand above JSON too, but below a table's header a line of JSON is part of a cell. */
function holdsJson(source: Source): boolean {
  if (/^\s*(\[\s*)*(\{|[[\]]\s*$)/.test(source.head.slice(0, 1000))) return true;
  const lines = headLines(source, 5).map(({ text }) => text);
  const first = lines.findIndex((text) => text.startsWith('{"'));
  return first >= 0 && !/(\t.*){2}/.test(lines[0]?.slice(0, 200) ?? "");
}
