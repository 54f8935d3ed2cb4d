import type { TaskEvent } from "@runcast/contract";
import type { HistoryImport, ImportOptions, Pair } from "@runcast/importers";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addNamingOptions, type NamingOptions, namingRulesOf } from "./naming-options.ts";
import { pairs, texts } from "./option-values.ts";

const FORMATS = [
  "events",
  "nextflow",
  "weblog",
  "seqera",
  "snakemake",
  "sacct",
  "pbs",
  "airflow",
  "cromwell",
  "argo",
  "dbt",
  "swf",
  "wfformat",
  "openlineage",
  "table",
  "csv",
  "tsv",
  "arff",
];

/** The options of every command that reads history files. */
export interface HistoryOptions
  extends NamingOptions,
    Omit<ImportOptions, "naming" | "columns" | "constants" | "statusValues"> {
  column?: Pair[];
  input?: string[];
  set?: Pair[];
  statusValue?: Pair[];
}

export function addHistoryOptions(command: Command): Command {
  const options = [
    new Option("--format <name>", "the files' format, if it is not recognised").choices(FORMATS),
    new Option("--timezone <name>", "the zone of times written with none, such as Europe/Oslo (default: UTC)"),
    new Option("--date-order <order>", "how to read 01/02/2026").choices(["dmy", "mdy"]),
    new Option("--decimal <mark>", "how to read 1,234 and 1.234").choices(["point", "comma"]),
    new Option("--delimiter <text>", "the separator between cells, if it is not recognised").argParser(delimiter),
    new Option("--encoding <name>", "the files' text encoding (default: utf-8)"),
    new Option("--task <name>", "the task type of rows that name none"),
    new Option("--path-pattern <pattern>", "names in a Snakemake benchmark's path, such as {subject}.{task}.txt"),
    new Option("--column <field=column[:unit]>", "a table's column for an event's field (repeatable)").argParser(pairs),
    new Option("--input <column[:unit]>", "a table's column that was known before the run (repeatable)").argParser(
      texts,
    ),
    new Option("--set <field=value>", "an event's field in every row of a table (repeatable)").argParser(pairs),
    new Option("--status-value <word=status>", "what a word in a status column means (repeatable)").argParser(pairs),
  ];
  for (const option of options) command.addOption(option.helpGroup("Reading history:"));
  return addNamingOptions(command);
}

/**
 * The events of files, folders or standard input (`-`), without repeats of a finished id.
 * Ends with a summary on standard error, and throws if a path gave nothing.
 */
export async function* readHistory(paths: string[], options: HistoryOptions): AsyncIterable<TaskEvent> {
  const history = await startImport(options);
  try {
    for await (const { event } of history.read(paths)) yield event;
  } finally {
    if (history.summary.rows > 0) console.error(history.summary.toString());
  }
}

/** The same events in the same order, however the paths are listed. */
export async function loadHistory(paths: string[], options: HistoryOptions): Promise<TaskEvent[]> {
  const { inNameOrder } = await import("@runcast/importers");
  const events: TaskEvent[] = [];
  for await (const event of readHistory(inNameOrder(paths), options)) events.push(event);
  return events;
}

export async function startImport(options: HistoryOptions): Promise<HistoryImport> {
  const { HistoryImport, parseNamingRules } = await import("@runcast/importers");
  return new HistoryImport({
    ...options,
    columns: [
      ...(options.column ?? []),
      ...(options.input ?? []).map((text): Pair => [`inputs.${text.split(":")[0]}`, text]),
    ],
    constants: options.set,
    statusValues: options.statusValue,
    naming: parseNamingRules(await namingRulesOf(options)),
  });
}

function delimiter(value: string): string {
  if (value === "") throw new InvalidArgumentError("Expected at least one character.");
  return value === "tab" || value === "\\t" ? "\t" : value;
}
