import { pipeline } from "node:stream";
import { CsvError, type Info, parse } from "csv-parse";
import { FILE_LIMITS } from "../text/limits.ts";
import { linesOf } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import { type Header, splitCells } from "./header.ts";
import { type DamagedRow, type Table, type TableRow, tooManyColumns, wrongWidth } from "./table.ts";

/** A CSV or TSV file, in which a quoted cell may span lines. */
export function delimitedTable(source: Source, header: Header): Table<TableRow | DamagedRow> {
  if (header.names.length > FILE_LIMITS.columns) throw tooManyColumns();
  return { columns: header.names.map((name) => ({ name })), rows: quotedRows(source, header) };
}

async function* quotedRows(source: Source, header: Header): AsyncGenerator<TableRow | DamagedRow> {
  const parser = parse({
    delimiter: header.delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    from_line: header.line + 1,
    info: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    // Separators past these count as text, and so toward the size of the row.
    ignore_last_delimiters: FILE_LIMITS.columns,
    max_record_size: FILE_LIMITS.lineCharacters,
  });
  try {
    const records = pipeline(source.chunks, parser, () => {}) as AsyncIterable<{ record: string[]; info: Info }>;
    for await (const { record, info } of records) {
      const row = fitted(record, info.lines, header);
      if (row) yield row;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === "CSV_QUOTE_NOT_CLOSED") throw new Error("a quote is opened and never closed");
    const limit = `${FILE_LIMITS.lineCharacters / 2 ** 20} MiB`;
    throw error.code === "CSV_MAX_RECORD_SIZE" ? new Error(`a row is longer than the limit of ${limit}`) : error;
  }
}

/** The rows of a file that an engine wrote without quoting. `repair` may mend one that has too many cells. */
export async function* unquotedRows(
  source: Source,
  header: Header,
  repair: (cells: string[]) => string[] = (cells) => cells,
): AsyncGenerator<TableRow | DamagedRow> {
  for await (const { line, text } of linesOf(source)) {
    if (line <= header.line) continue;
    const cells = splitCells(text, header.delimiter);
    const row = fitted(cells.length > header.names.length ? repair(cells) : cells, line, header);
    if (row) yield row;
  }
}

/** Empty rows, and the header again where files were joined, give nothing. */
export function fitted(texts: string[], line: number, { names }: Header): TableRow | DamagedRow | undefined {
  const cells = texts.map((text) => text.trim() || undefined);
  if (cells.every((cell) => cell === undefined)) return undefined;
  if (names.every((name, at) => (cells[at] ?? "") === name)) return undefined;
  const fits = cells.length >= names.length && cells.findLastIndex(Boolean) < names.length;
  return fits ? { line, cells } : wrongWidth(line, names.length);
}

/** Where nothing is quoted, a separator in free text splits it. This joins it again in the given columns. */
export function rejoining({ names, delimiter }: Header, textColumns: number[]): (cells: string[]) => string[] {
  return (cells) => {
    const extra = (cells.length - names.length) / textColumns.length;
    const endsEmpty = names.at(-1) !== "" && cells.slice(names.length).every((cell) => cell === "");
    if (!Number.isInteger(extra) || (endsEmpty && cells[names.length - 1] === "")) return cells;
    const joined = [...cells];
    for (const at of textColumns) joined.splice(at, extra + 1, joined.slice(at, at + extra + 1).join(delimiter));
    return endsEmpty && textColumns.includes(names.length - 1) ? cells : joined;
  };
}
