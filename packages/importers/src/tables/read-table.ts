import { openSource, type Source } from "../text/source.ts";
import { arffTable, isArff } from "./arff.ts";
import { delimitedTable } from "./delimited.ts";
import { type Header, possibleHeaders } from "./header.ts";
import type { DamagedRow, Table, TableRow } from "./table.ts";

/** Streams a CSV, TSV or ARFF file, gzip included. A damaged row throws, with its line. */
export async function readTable(path: string, options: { delimiter?: string; encoding?: string } = {}): Promise<Table> {
  const located = (error: unknown) => new Error(`${path}: ${(error as Error).message}`, { cause: error });
  async function* intact(rows: AsyncIterable<TableRow | DamagedRow>): AsyncGenerator<TableRow> {
    try {
      for await (const row of rows) {
        if ("problem" in row) throw new Error(`line ${row.line}: ${row.problem}`);
        yield row;
      }
    } catch (error) {
      throw located(error);
    }
  }
  try {
    const source = await openSource(path, options.encoding);
    const { columns, rows } = isArff(source)
      ? await arffTable(source)
      : delimitedTable(source, likeliestHeader(source, options.delimiter));
    return { columns, rows: intact(rows) };
  } catch (error) {
    throw located(error);
  }
}

/** The first line that names most of its columns, and is as wide as the next or wider than all. A title is neither. */
export function likeliestHeader(source: Source, delimiter?: string): Header {
  const headers = possibleHeaders(source, delimiter);
  const widths = headers.map(({ names }) => names.length);
  const header = headers.find(({ names }, at) => {
    const isNamed = names.filter(Boolean).length > Math.max(1, names.length / 2);
    // A quoted line break makes the next line narrower than its row.
    return isNamed && (names.length === widths[at + 1] || names.length === Math.max(...widths));
  });
  if (!headers[0]) throw new Error("the file is empty");
  return header ?? headers[0];
}
