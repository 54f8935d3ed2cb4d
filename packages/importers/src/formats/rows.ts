import { type Header, possibleHeaders, splitCells } from "../tables/header.ts";
import { columnKey, type TableRow } from "../tables/table.ts";
import { isObject, type JsonRecord } from "../text/json.ts";
import { headLines } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import { dateOrderOf } from "../values/dates.ts";
import { AmbiguityError, ValueError } from "../values/errors.ts";
import { Fields, MAX_VALUE_CHARACTERS, type Notation } from "../values/fields.ts";
import { decimalMarkIn } from "../values/numbers.ts";
import type { ImportContext, Outcome } from "./format.ts";

/** Turns one row into its event. A `ValueError` skips the row. */
export function attempt<Event>(path: string, line: number, toEvent: () => Event): Outcome<Event> {
  try {
    return { path, line, event: toEvent() };
  } catch (error) {
    if (error instanceof ValueError) return { path, line, skipped: error.message, example: error.value };
    throw error instanceof AmbiguityError ? new AmbiguityError(`line ${line}: ${error.message}`) : error;
  }
}

export function attemptRecord<Event>(
  path: string,
  record: JsonRecord,
  toEvent: (value: Record<string, unknown>) => Event,
): Outcome<Event> {
  return attempt(path, record.line, () => {
    if (!record.ok) throw new ValueError(record.reason);
    if (!isObject(record.value)) throw new ValueError("not a JSON object");
    return toEvent(record.value);
  });
}

/** The first line whose names pass the test. It is handed their keys, as `columnKey` makes them. */
export function findHeader(
  source: Source,
  delimiter: string | undefined,
  isHeader: (has: (name: string) => boolean) => boolean,
): Header | undefined {
  return possibleHeaders(source, delimiter).find(({ names }) => {
    const keys = new Set(names.map(columnKey));
    return isHeader((name) => keys.has(columnKey(name)));
  });
}

type Spelling = Omit<Notation, "toEpochMs">;

/** Reads the rows of one table by column name. */
export class Layout {
  readonly notation: Notation;
  readonly #names: string[];
  readonly #positions = new Map<string, number>();

  constructor(names: string[], spelling: Spelling, { options, toEpochMs }: ImportContext) {
    this.#names = names;
    const { decimal = spelling.decimal, dateOrder = spelling.dateOrder } = options;
    this.notation = { ...spelling, decimal, dateOrder, toEpochMs };
  }

  /** -1 if there is no such column. */
  position(name: string): number {
    let position = this.#positions.get(name);
    if (position === undefined) {
      position = this.#names.indexOf(name);
      if (position < 0) position = this.#names.findIndex((other) => columnKey(other) === columnKey(name));
      this.#positions.set(name, position);
    }
    return position;
  }

  has(name: string): boolean {
    return this.position(name) >= 0;
  }

  fields({ cells }: Pick<TableRow, "cells">): Fields {
    return new Fields((name) => (this.has(name) ? (cells[this.position(name)] ?? "") : undefined), this.notation);
  }
}

/** The decimal mark and the order of dates, as far as the file's first rows prove them. */
export function spellingOf(source: Source, { line, delimiter }: Header): Pick<Notation, "decimal" | "dateOrder"> {
  const cells = headLines(source, 1000)
    .filter((row) => row.line > line)
    .flatMap(({ text }) => splitCells(text, delimiter))
    .filter((cell) => cell.length <= MAX_VALUE_CHARACTERS)
    .map((cell) => cell.trim());
  const amounts = cells.map((cell) => cell.replace(/\s?[a-z%]+$/i, ""));
  const [dateOrder, otherOrder] = new Set(cells.flatMap((cell) => dateOrderOf(cell) ?? []));
  return { decimal: decimalMarkIn(amounts, delimiter), dateOrder: otherOrder ? undefined : dateOrder };
}
