import { eventLines } from "./formats/events.ts";
import type { Format, ImportContext, JsonFormat, Outcome, Reader, TextFormat } from "./formats/format.ts";
import { isObject, type JsonRecord, jsonRecords } from "./text/json.ts";
import { headLines } from "./text/lines.ts";
import { peek } from "./text/peek.ts";
import type { Source } from "./text/source.ts";

/** In the order in which they are tried. */
const JSON_FORMATS: JsonFormat[] = [eventLines];
const TEXT_FORMATS: TextFormat[] = [];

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
    const jsonFormats = this.#allowed(JSON_FORMATS);
    const textFormats = this.#allowed(TEXT_FORMATS);
    const isNamed = this.#context.options.format !== undefined;

    const textFormat = startsAsJson(source) ? undefined : textFormats.find((format) => format.recognises(source));
    if (textFormat) return this.#read(textFormat, source, source.path);
    if (jsonFormats.length > 0 && (holdsJson(source) || textFormats.length === 0)) {
      const formatOf = (record?: JsonRecord) => record && jsonFormatOf(record, jsonFormats);
      const { seen, all } = await peek(jsonRecords(source), (records) => {
        return records.length >= RECORDS_TO_RECOGNISE_BY || formatOf(records.at(-1)) !== undefined;
      });
      return this.#read(formatOf(seen.at(-1)) ?? jsonFormats[0] ?? eventLines, all, source.path);
    }
    if (isNamed && textFormats[0]) return this.#read(textFormats[0], source, source.path);
    throw new Error("the format was not recognised; name it with --format, or map a table's columns with --column");
  }

  *finish(): Iterable<Outcome> {
    for (const reader of this.#readers.values()) yield* reader.finish?.() ?? [];
  }

  #allowed<T extends { name: string }>(formats: T[]): T[] {
    const { format } = this.#context.options;
    return formats.filter(({ name }) => format === undefined || name === format);
  }

  #read<Input>(format: Format<never, Input>, input: Input, path: string) {
    const reader = (this.#readers.get(format) as Reader<Input> | undefined) ?? format.createReader(this.#context);
    this.#readers.set(format, reader);
    return { format: format.name, outcomes: reader.read(input, path) };
  }
}

function startsAsJson({ head }: Source): boolean {
  return /^\s*(\[\s*)*(\{\s*["}]|\]\s*$)/.test(head.slice(0, 4096));
}

function holdsJson(source: Source): boolean {
  return /^\s*[[{]/.test(source.head) || headLines(source).some(({ text }) => /^\s*\{\s*"/.test(text));
}

function jsonFormatOf(record: JsonRecord, formats: JsonFormat[]): JsonFormat | undefined {
  const value = record.ok && record.value;
  return isObject(value) ? formats.find((format) => format.recognises(value)) : undefined;
}
