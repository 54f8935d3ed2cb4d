import { describe, expect, test } from "vitest";
import { AIRFLOW_ROWS, BENCHMARK_ROWS, joined, SACCT_ROWS, TABLE_ROWS, TRACE_ROWS } from "./samples.ts";
import { eventsOf } from "./support.ts";

const each = (rows: string[][], change: (cell: string) => string) => rows.map((row) => row.map(change));
const dated = (rows: string[][], spelling: string) =>
  joined(each(rows, (cell) => cell.replace(/^(\d{4})-03-(\d\d)[ T]/, spelling)));
const decimalComma = (cell: string) =>
  /^[\d:]+\.\d+ ?[a-z%]*$/i.test(cell) && !cell.endsWith(".0") ? cell.replace(".", ",") : cell;

const SAVED: Record<string, (rows: string[][]) => string> = {
  "a byte order mark and CRLF": (rows) => `\uFEFF${joined(rows).replaceAll("\n", "\r\n")}`,
  "carriage returns alone": (rows) => joined(rows).replaceAll("\n", "\r"),
  "semicolons and decimal commas": (rows) => joined(each(rows, decimalComma), ";"),
  "every cell quoted": (rows) =>
    joined(
      each(rows, (cell) => `"${cell.replaceAll('"', '""')}"`),
      ",",
    ),
  "a title and empty rows": (rows) => joined([["Runs, March"], [], ...rows.flatMap((row) => [row, row.map(() => "")])]),
  "a header in capitals": ([header = [], ...rows]) =>
    joined([header.map((name) => name.replace(/^[^.]*$/, (all) => all.toUpperCase())), ...rows]),
  "the header repeated": (rows) => joined([...rows.slice(0, 1), ...rows]),
  "dates with dots": (rows) => dated(rows, "$2.03.$1 "),
  "dates with the month first": (rows) => dated(rows, "3/$2/$1 "),
  "dates with the month's name": (rows) => dated(rows, "$2 Mar $1, "),
};

describe.each(Object.entries({ TRACE_ROWS, SACCT_ROWS, BENCHMARK_ROWS, TABLE_ROWS, AIRFLOW_ROWS }))("%s", (_, rows) => {
  test.each(Object.entries(SAVED))("gives the clean file's events with %s", async (_, save) => {
    expect(await eventsOf(save(rows))).toEqual(await eventsOf(joined(rows)));
  });
});
