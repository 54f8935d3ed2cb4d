import { FILE_LIMITS } from "../text/limits.ts";

export interface Column {
  name: string;
  /** Only ARFF declares it. */
  kind?: "numeric" | "nominal" | "string" | "date";
  /** The values of a nominal column. */
  labels?: string[];
}

export interface TableRow {
  line: number;
  /** One per column; `undefined` where the value is missing. */
  cells: (string | undefined)[];
}

export interface DamagedRow {
  line: number;
  problem: string;
}

export interface Table<Row = TableRow> {
  columns: Column[];
  rows: AsyncIterable<Row>;
}

export function wrongWidth(line: number, columns: number): DamagedRow {
  return { line, problem: `the row does not have the header's ${columns} columns` };
}

export function tooManyColumns(): Error {
  return new Error(`more columns than the limit of ${FILE_LIMITS.columns}`);
}

/** `Peak RSS`, `peak_rss` and `peakRss` name the same column. */
export function columnKey(name: string): string {
  return name.toLowerCase().replace(/[\s_.-]+/g, "");
}
