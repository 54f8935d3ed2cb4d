import { rejoining, unquotedRows } from "../../tables/delimited.ts";
import type { Header } from "../../tables/header.ts";
import type { Source } from "../../text/source.ts";
import type { TextFormat } from "../format.ts";
import { findHeader, Layout, spellingOf } from "../rows.ts";
import { TracedRun } from "./run.ts";
import { rowsWithCode } from "./scripts.ts";
import { NEXTFLOW_MISSING } from "./task.ts";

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
        { decimal, dateOrder, missing: NEXTFLOW_MISSING, kilobyte: 1024, bareAmountsAreWhole: true },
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
      const run = new TracedRun(path, context);
      for await (const row of rows) {
        if ("problem" in row) yield { path, line: row.line, skipped: row.problem };
        else {
          for (const outcome of run.add(row.line, layout.fields(row))) {
            // A misplaced cell could be part of a script, so none is quoted.
            yield codeColumns.length > 0 ? { ...outcome, example: undefined } : outcome;
          }
        }
      }
      yield* run.finish();
    },
  }),
};

function checkColumns(layout: Layout): void {
  if (!layout.has("name") && !layout.has("process")) throw new Error("the trace needs the field process or name");
  if (!layout.has("realtime") && !(layout.has("start") && layout.has("complete"))) {
    throw new Error("the trace needs the field realtime; duration will not do, since it includes queueing");
  }
}
