import { fitted } from "../../tables/delimited.ts";
import type { Header } from "../../tables/header.ts";
import { type DamagedRow, type TableRow, wrongWidth } from "../../tables/table.ts";
import { FILE_LIMITS } from "../../text/limits.ts";
import { linesOf, lineTooLong } from "../../text/lines.ts";
import type { Source } from "../../text/source.ts";

/** How the cells of a record look, where a line of a script would not look so. */
const SHAPES = new Map([
  ["task_id", /^\d+$/],
  ["hash", /^[0-9a-f]{2}\/[0-9a-f]{6}$/i],
  ["status", /^(NEW|SUBMITTED|RUNNING|COMPLETED|FAILED|ABORTED|CACHED)$/i],
  ["realtime", /^(-|\d[\d.,\sa-z]*)$/i],
]);

/** Without these, a record would get another id, name or outcome. */
const ESSENTIAL = /^(hash|name|process|tag|status|exit|submit|realtime)$/i;

interface OpenRecord {
  line: number;
  cells: string[];
  characters: number;
}

/**
 * `script` and `env` hold bare line breaks and separators. So the cells before the first of them are counted from a
 * record's start, and those after the last from its end.
 */
export async function* rowsWithCode(
  source: Source,
  header: Header,
  codeColumns: number[],
): AsyncGenerator<TableRow | DamagedRow> {
  const { names, delimiter } = header;
  const [first, last] = [Math.min(...codeColumns), Math.max(...codeColumns)];
  const [before, between, after] = [names.slice(0, first), names.slice(first, last + 1), names.slice(last + 1)];
  const startIsTelling = before.some((name) => SHAPES.has(name.toLowerCase()));

  function close({ line, cells }: OpenRecord): TableRow | DamagedRow | undefined {
    if (cells.length === names.length && after.length > 0) return fitted(cells, line, header);
    if (between.some((name) => ESSENTIAL.test(name))) {
      return { line, problem: "the fields between script and env cannot be told from them; leave those two out" };
    }
    return fitted(
      [...cells.slice(0, first), ...between.map(() => ""), ...cells.slice(cells.length - after.length)],
      line,
      header,
    );
  }

  let open: OpenRecord | undefined;
  for await (const { line, text } of linesOf(source)) {
    if (line <= header.line) continue;
    const cells = text.split(delimiter);
    const startsRecord = cells.length > first && looksLike(before, cells) && (startIsTelling || !open);
    if (startsRecord) {
      if (open) yield wrongWidth(open.line, names.length);
      open = { line, cells, characters: 0 };
    } else if (open) {
      // The line's first cell continues the code, which is never read.
      for (const cell of cells.slice(1)) open.cells.push(cell);
    } else {
      // With nothing after the code, a record is whole at its first line, and the lines that follow are code.
      if (after.length > 0) yield wrongWidth(line, names.length);
      continue;
    }

    open.characters += text.length;
    if (open.characters > FILE_LIMITS.lineCharacters) throw lineTooLong(open.line);
    const isWideEnough = open.cells.length >= names.length && cells.length > after.length;
    if (after.length > 0 && !(isWideEnough && looksLike(after, cells.slice(-after.length)))) continue;
    const row = close(open);
    if (row) yield row;
    open = undefined;
  }
  if (open) yield wrongWidth(open.line, names.length);
}

function looksLike(columns: string[], cells: string[]): boolean {
  return columns.every((name, at) => SHAPES.get(name.toLowerCase())?.test(cells[at]?.trim() ?? "") ?? true);
}
