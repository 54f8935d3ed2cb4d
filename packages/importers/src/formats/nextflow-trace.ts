import { fitted, rejoining, unquotedRows } from "../tables/delimited.ts";
import type { Header } from "../tables/header.ts";
import { type DamagedRow, type TableRow, wrongWidth } from "../tables/table.ts";
import { FILE_LIMITS } from "../text/limits.ts";
import { linesOf, lineTooLong } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import type { TextFormat } from "./format.ts";
import { NEXTFLOW_MISSING, nextflowEvent } from "./nextflow-task.ts";
import { attempt, findHeader, Layout, spellingOf } from "./rows.ts";

const OWN_COLUMNS = ["realtime", "native_id", "%cpu", "peak_rss", "peak_vmem", "rchar", "wchar", "workdir"];
const COMMON_COLUMNS = ["task_id", "hash", "process", "tag", "exit", "submit", "complete"];

function traceHeader(source: Source, delimiter?: string): Header | undefined {
  return findHeader(source, delimiter, (has) => {
    const [own, common] = [OWN_COLUMNS.filter(has).length, COMMON_COLUMNS.filter(has).length];
    return own + common >= 3 || (has("realtime") && (has("name") || has("process")));
  });
}

export const nextflowTrace: TextFormat = {
  name: "nextflow",
  recognises: (source, { delimiter }) => traceHeader(source, delimiter) !== undefined,
  createReader: (context) => ({
    async *read(source, path) {
      const header = traceHeader(source, context.options.delimiter);
      if (!header) throw new Error("no header line of a Nextflow trace, with name or process, and realtime");
      const { decimal = "point", dateOrder } = spellingOf(source, header);
      const layout = new Layout(
        header.names,
        { decimal, dateOrder, missing: NEXTFLOW_MISSING, kilobyte: 1024 },
        context,
      );
      checkColumns(layout);
      const columnsOf = (...names: string[]) => names.map((name) => layout.position(name)).filter((at) => at >= 0);
      const codeColumns = columnsOf("script", "env");
      const rows =
        codeColumns.length > 0
          ? rowsWithCode(source, header, codeColumns)
          : unquotedRows(
              source,
              header,
              rejoining(
                header,
                columnsOf("name", "tag").sort((a, b) => a - b),
              ),
            );
      for await (const row of rows) {
        if ("problem" in row) yield { path, line: row.line, skipped: row.problem };
        else {
          const outcome = attempt(path, row.line, () => nextflowEvent(layout.fields(row)));
          // A misplaced cell could be part of a script, so none is quoted.
          yield codeColumns.length > 0 ? { ...outcome, example: undefined } : outcome;
        }
      }
    },
  }),
};

function checkColumns(layout: Layout): void {
  if (!layout.has("name") && !layout.has("process")) throw new Error("the trace needs the field process or name");
  if (!layout.has("realtime") && !(layout.has("start") && layout.has("complete"))) {
    throw new Error("the trace needs the field realtime; duration will not do, since it includes queueing");
  }
}

/** How the cells of a record look, where a line of a script would not look so. */
const SHAPES = new Map([
  ["task_id", /^\d+$/],
  ["hash", /^[0-9a-f]{2}\/[0-9a-f]{6}$/i],
  ["status", /^(NEW|SUBMITTED|RUNNING|COMPLETED|FAILED|ABORTED|CACHED)$/i],
  ["realtime", /^(-|\d[\d.,\sa-z]*)$/i],
]);

/**
 * `script` and `env` hold bare line breaks and separators. So the cells before the first of them are counted from a
 * record's start, those after the last from its end, and what lies between is dropped unread.
 */
async function* rowsWithCode(
  source: Source,
  header: Header,
  codeColumns: number[],
): AsyncGenerator<TableRow | DamagedRow> {
  const { names, delimiter } = header;
  const [first, last] = [Math.min(...codeColumns), Math.max(...codeColumns)];
  const [before, after] = [names.slice(0, first), names.slice(last + 1)];
  const looksLike = (columns: string[], cells: string[]) =>
    cells.length === columns.length &&
    columns.every((name, at) => SHAPES.get(name.toLowerCase())?.test(cells[at]?.trim() ?? "") ?? true);

  let open: { line: number; cells: string[]; characters: number } | undefined;
  for await (const { line, text } of linesOf(source)) {
    if (line <= header.line) continue;
    const cells = text.split(delimiter);
    const startsRecord = cells.length > first && looksLike(before, cells.slice(0, first));
    const isSurelyStart = startsRecord && before.some((name) => SHAPES.has(name.toLowerCase()));
    if (open && isSurelyStart) yield wrongWidth(open.line, names.length);
    if (open ? isSurelyStart : startsRecord) open = { line, cells: cells.slice(0, first), characters: 0 };
    // With nothing after the code, a record is whole at its first line, and the lines that follow are code.
    if (!open && after.length > 0) yield wrongWidth(line, names.length);
    if (!open) continue;

    open.characters += text.length;
    if (open.characters > FILE_LIMITS.lineCharacters) throw lineTooLong(open.line);
    const spare = cells.length - after.length - (open.line === line ? first : 0);
    const tail = cells.slice(cells.length - after.length);
    if (spare < 1 || !looksLike(after, tail)) continue;
    const row = fitted([...open.cells, ...names.slice(first, last + 1).fill(""), ...tail], open.line, header);
    if (row) yield row;
    open = undefined;
  }
  if (open) yield wrongWidth(open.line, names.length);
}
