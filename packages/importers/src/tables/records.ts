import { ExternalSort } from "../external-sort.ts";
import { isObject, type JsonRecord } from "../text/json.ts";
import { FILE_LIMITS } from "../text/limits.ts";
import { peek } from "../text/peek.ts";
import { type DamagedRow, type Table, type TableRow, tooManyColumns } from "./table.ts";

type Cell = [column: number, text: string];

/** JSON objects as rows, where `{"usage": {"cpu": 3}}` has the column `usage.cpu`. Any record can add a column. */
export async function recordsTable(records: AsyncIterable<JsonRecord>): Promise<Table<TableRow | DamagedRow>> {
  const positions = new Map<string, number>();
  const held = new ExternalSort<DamagedRow | { line: number; cells: Cell[] }>();

  function* cellsOf(object: Record<string, unknown>, prefix: string): Generator<Cell> {
    for (const [key, value] of Object.entries(object)) {
      const name = prefix + key;
      if (isObject(value)) yield* cellsOf(value, `${name}.`);
      else {
        if (!positions.has(name)) positions.set(name, positions.size);
        if (positions.size > FILE_LIMITS.columns) throw tooManyColumns();
        const text = (Array.isArray(value) ? value.map(textOf).join(",") : textOf(value)).trim();
        if (text) yield [positions.get(name) ?? 0, text];
      }
    }
  }

  for await (const record of unwrapped(records)) {
    const { line } = record;
    if (record.ok && isObject(record.value)) held.add(0, { line, cells: [...cellsOf(record.value, "")] });
    else held.add(0, { line, problem: record.ok ? "not a JSON object" : record.reason });
  }

  async function* rows(): AsyncGenerator<TableRow | DamagedRow> {
    for (const row of held.drain()) {
      if ("problem" in row) yield row;
      else {
        const cells: TableRow["cells"] = [];
        for (const [column, text] of row.cells) cells[column] = text;
        yield { line: row.line, cells };
      }
    }
  }
  return { columns: [...positions.keys()].map((name) => ({ name })), rows: rows() };
}

/** A file of one object with one list of objects is that list, whatever its name. */
async function* unwrapped(records: AsyncIterable<JsonRecord>): AsyncGenerator<JsonRecord> {
  const { seen, all } = await peek(records, (some) => some.length > 1);
  const [only] = seen.length === 1 ? seen : [];
  const members = only?.ok && isObject(only.value) ? Object.values(only.value) : [];
  const lists = members.filter((member): member is unknown[] => Array.isArray(member) && isObject(member[0]));
  if (!only || lists.length !== 1) return yield* all;
  for (const value of lists.flat()) yield { line: only.line, ok: true, value };
}

function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : "";
}
