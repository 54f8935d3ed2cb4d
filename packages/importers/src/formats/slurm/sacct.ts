import type { Header } from "../../tables/header.ts";
import type { DamagedRow, TableRow } from "../../tables/table.ts";
import { headLines, linesOf } from "../../text/lines.ts";
import type { Source } from "../../text/source.ts";
import type { Fields } from "../../values/fields.ts";
import type { ImportContext, Outcome, TextFormat } from "../format.ts";
import { attempt, findHeader, Layout, spellingOf } from "../rows.ts";
import { jobIdOf, SACCT_COMMAND, SACCT_SPELLING } from "./job.ts";
import { SlurmJobs } from "./jobs.ts";
import { parsableRows } from "./rows.ts";
import { readStep, type Step } from "./steps.ts";

const OWN_COLUMNS = ["JobIDRaw", "JobName", "Elapsed", "ElapsedRaw", "AllocCPUS", "ExitCode", "MaxRSS", "NodeList"];
/** `--delimiter` takes any text, letters included: it is what stands between the first two columns' names. */
const USUAL_NAME =
  "Cluster|JobID(?:Raw)?|JobName|User|Account|Partition|State|ExitCode|Submit|Start|End|Elapsed(?:Raw)?";
const FIRST_DELIMITER = new RegExp(`^(?:${USUAL_NAME})(?!Raw)([^\\s"]{2,10}?)(?:${USUAL_NAME})\\1`, "m");

const EFFICIENCY_REPORT =
  "this is Snakemake's efficiency report, which does not say which jobs failed; " +
  `import the benchmarks, or run: ${SACCT_COMMAND}`;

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

function parsableHeader(source: Source, delimiter = FIRST_DELIMITER.exec(source.head)?.[1]): Header | undefined {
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
  const ruled = ruledHeader(source);
  if (ruled) {
    context.note("fixed-width sacct output cuts long names and ends them with +; --parsable2 keeps them whole");
    return { layout: new Layout(ruled.names, SACCT_SPELLING, context), rows: ruledRows(source, ruled) };
  }
  const header = parsableHeader(source, context.options.delimiter);
  if (!header) throw new Error(`no header line of sacct; run: ${SACCT_COMMAND}`);
  if (header.names.includes("RuleName")) throw new Error(EFFICIENCY_REPORT);
  const layout = new Layout(
    header.names,
    { ...SACCT_SPELLING, dateOrder: spellingOf(source, header).dateOrder },
    context,
  );
  return { layout, rows: parsableRows(source, header) };
}

export const sacct: TextFormat = {
  name: "sacct",
  recognises: (source, { delimiter }) => (ruledHeader(source) ?? parsableHeader(source, delimiter)) !== undefined,
  createReader: (context) => {
    const jobs = new SlurmJobs(context);
    return {
      async *read(source, path) {
        const { layout, rows } = openReport(source, context);
        const hasTime = layout.has("Elapsed") || layout.has("ElapsedRaw") || (layout.has("Start") && layout.has("End"));
        if (!hasTime) throw new Error(`this sacct output has no Elapsed column; run: ${SACCT_COMMAND}`);
        if (!layout.has("State"))
          context.note("sacct output without State: jobs that show no failure were taken to have succeeded");
        yield* outcomesOf(rows, layout, path, jobs);
      },
      finish: () => jobs.finish(),
    };
  },
};

interface OpenJob {
  line: number;
  id: string;
  fields: Fields;
  steps: Step[];
}

/** A job's steps follow it, so its event is complete when the next job begins. */
async function* outcomesOf(
  rows: AsyncIterable<TableRow | DamagedRow>,
  layout: Layout,
  path: string,
  jobs: SlurmJobs,
): AsyncGenerator<Outcome> {
  let job: OpenJob | undefined;
  for await (const row of rows) {
    const { line } = row;
    if ("problem" in row) {
      yield { path, line, skipped: row.problem };
      continue;
    }
    const fields = layout.fields(row);
    const [id = "", step] = (jobIdOf(fields) ?? "").split(".", 2);
    if (step === undefined) {
      if (job) yield* jobs.add(path, job.line, job.fields, job.steps);
      job = { line, id, fields, steps: [] };
    } else if (job?.id === id) {
      const { steps, fields: jobFields } = job;
      yield attempt(path, line, () => void steps.push(readStep(step, fields, jobFields)));
    } else yield { path, line, skipped: "a step without its job" };
  }
  if (job) yield* jobs.add(path, job.line, job.fields, job.steps);
}
