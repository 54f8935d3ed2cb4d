import { rejoining, unquotedRows } from "../tables/delimited.ts";
import type { Header } from "../tables/header.ts";
import type { DamagedRow, TableRow } from "../tables/table.ts";
import { headLines, linesOf } from "../text/lines.ts";
import type { Source } from "../text/source.ts";
import type { Fields } from "../values/fields.ts";
import type { ImportContext, Outcome, TextFormat } from "./format.ts";
import { attempt, findHeader, Layout, spellingOf } from "./rows.ts";
import { addStep, type StepTotals, sacctEvent } from "./sacct-job.ts";

const MISSING = /^(Unknown|None|None assigned|UNLIMITED|Partition_Limit|Partition\+|INVALID|N\/A|\(null\)|0\?)$/i;
const OWN_COLUMNS = ["JobIDRaw", "JobName", "Elapsed", "ElapsedRaw", "AllocCPUS", "ExitCode", "MaxRSS", "NodeList"];
const SACCT_COMMAND =
  "sacct --parsable2 --format=Cluster,JobID,JobIDRaw,JobName,User,Account,Partition,State,Submit,Start,End,Elapsed," +
  "Timelimit,ReqCPUS,ReqMem,NodeList,TotalCPU,MaxRSS,Comment";

/** Fixed-width output: the dashes under the header give the columns. */
interface Ruled {
  line: number;
  names: string[];
  cut(text: string): string[];
}

function ruledHeader(source: Source): Ruled | undefined {
  const lines = headLines(source);
  const at = lines.findIndex(({ text }) => /^ *-+ [- ]*$/.test(text));
  const [titles, dashes] = [lines[at - 1], lines[at]];
  if (!titles || !dashes || !/\bJobID/i.test(titles.text)) return undefined;
  const spans = [...dashes.text.matchAll(/-+/g)].map((match) => [match.index, match.index + match[0].length]);
  const cut = (text: string) => spans.map(([from, to]) => text.slice(from, to).trim());
  return { line: dashes.line, names: cut(titles.text), cut };
}

function parsableHeader(source: Source, delimiter?: string): Header | undefined {
  const header = findHeader(source, delimiter, (has) => (has("JobID") || has("JobIDRaw")) && OWN_COLUMNS.some(has));
  // Other tables have a job_id and an elapsed too.
  const isSurelySacct = header?.delimiter === "|" || header?.names.some((name) => /^(JobID(Raw)?|State)$/i.test(name));
  return isSurelySacct ? header : undefined;
}

async function* ruledRows(source: Source, header: Ruled): AsyncGenerator<TableRow> {
  for await (const { line, text } of linesOf(source)) {
    const cells = header.cut(text);
    const isHeader = cells[0] === header.names[0] || /^[- ]+$/.test(text);
    if (line > header.line && !isHeader) yield { line, cells };
  }
}

function openReport(source: Source, context: ImportContext) {
  const spelling = {
    decimal: "point",
    missing: MISSING,
    kilobyte: 1024,
    clockStartsWithMinutes: true,
    bareAmountsAreWhole: true,
  } as const;
  const ruled = ruledHeader(source);
  if (ruled) {
    context.note("fixed-width sacct output cuts long names and ends them with +; --parsable2 keeps them whole");
    return { layout: new Layout(ruled.names, spelling, context), rows: ruledRows(source, ruled) };
  }
  const header = parsableHeader(source, context.options.delimiter);
  if (!header) throw new Error(`no header line of sacct; run: ${SACCT_COMMAND}`);
  const layout = new Layout(header.names, { ...spelling, dateOrder: spellingOf(source, header).dateOrder }, context);
  return { layout, rows: unquotedRows(source, header, mendingFreeText(header, layout)) };
}

/** sacct does not escape its separator. Of the free-text columns, the one to mend leaves the others well formed. */
function mendingFreeText(header: Header, layout: Layout): (cells: string[]) => string[] {
  const shapes = Object.entries({
    State: /^[A-Z_]+( by \d+)?$/i,
    Elapsed: /^[\d:-]+$/,
    Submit: /^\d/,
    ExitCode: /^\d+:\d+$/,
  });
  const repairs = ["JobName", "SubmitLine", "Comment", "Constraints", "WorkDir"]
    .filter((name) => layout.has(name))
    .map((name) => rejoining(header, [layout.position(name)]));
  // These two take `|` in their own syntax, so they come first where they leave the row well formed.
  const likeliestFirst =
    layout.has("JobName") && repairs.length > 1 ? [...repairs.slice(1), ...repairs.slice(0, 1)] : repairs;
  const isWellFormed = (cells: string[]) =>
    shapes.every(([name, shape]) => !layout.has(name) || shape.test(cells[layout.position(name)] ?? ""));
  return (cells) => likeliestFirst.map((repair) => repair(cells)).find(isWellFormed) ?? cells;
}

export const sacct: TextFormat = {
  name: "sacct",
  recognises: (source, { delimiter }) => (ruledHeader(source) ?? parsableHeader(source, delimiter)) !== undefined,
  createReader: (context) => ({
    async *read(source, path) {
      const { layout, rows } = openReport(source, context);
      const hasTime = layout.has("Elapsed") || layout.has("ElapsedRaw") || (layout.has("Start") && layout.has("End"));
      if (!hasTime) throw new Error(`this sacct output has no Elapsed column; run: ${SACCT_COMMAND}`);
      if (!layout.has("State"))
        context.note("sacct output without State: jobs that show no failure were taken to have succeeded");
      yield* jobsOf(rows, layout, path, context.options.task);
    },
  }),
};

/** A job's steps follow it, so its event is complete when the next job begins. */
async function* jobsOf(
  rows: AsyncIterable<TableRow | DamagedRow>,
  layout: Layout,
  path: string,
  task?: string,
): AsyncGenerator<Outcome> {
  let job: { line: number; id: string; fields: Fields; steps: StepTotals } | undefined;
  const close = ({ line, fields, steps }: NonNullable<typeof job>) =>
    attempt(path, line, () => sacctEvent(fields, steps, task));
  for await (const row of rows) {
    const { line } = row;
    if ("problem" in row) {
      yield { path, line, skipped: row.problem };
      continue;
    }
    const fields = layout.fields(row);
    const [id = "", step] = (fields.text("JobIDRaw") ?? fields.text("JobID") ?? "").split(".");
    if (step === undefined) {
      if (job) yield close(job);
      job = { line, id, fields, steps: {} };
    } else if (job?.id === id) {
      const { steps } = job;
      yield attempt(path, line, () => addStep(steps, fields));
    } else yield { path, line, skipped: "a step without its job" };
  }
  if (job) yield close(job);
}
