import type { TaskEvent } from "@runcast/contract";
import type { HistoryImport } from "@runcast/importers";
import { type Command, InvalidArgumentError, Option } from "commander";

type Pair = [left: string, right: string];

/** The options of every command that reads history files. */
export interface HistoryOptions {
  format?: string;
  encoding?: string;
  workflow?: string;
  run?: string;
  rename?: Pair[];
  ignore?: string[];
  machineType?: Pair[];
  rules?: string;
}

export function addHistoryOptions(command: Command): Command {
  const options = [
    new Option("--format <name>", "the files' format, if it is not recognised"),
    new Option("--encoding <name>", "the files' text encoding (default: utf-8)"),
    new Option("--workflow <name>", "put every task in this workflow"),
    new Option("--run <name>", "put every task in this workflow run"),
    new Option("--rename <pattern=name>", "rename the tasks that match; $1 is a group (repeatable)").argParser(pairs),
    new Option("--ignore <pattern>", "leave out the tasks that match (repeatable)").argParser(texts),
    new Option("--machine-type <pattern=type>", "the type of the hosts that match (repeatable)").argParser(pairs),
    new Option("--rules <file>", "naming rules as JSON, shared with the collector").env("RUNCAST_RULES"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Reading history:"));
  return command;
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

export async function startImport(options: HistoryOptions): Promise<HistoryImport> {
  const { HistoryImport, mergeNamingRules, parseNamingRules, readNamingRules } = await import("@runcast/importers");
  const given = parseNamingRules({
    workflow: options.workflow,
    run: options.run,
    ignore: options.ignore,
    rename: options.rename?.map(([match, to]) => ({ match, to })),
    machines: options.machineType?.map(([match, type]) => ({ match, type })),
  });
  return new HistoryImport({
    format: options.format,
    encoding: options.encoding,
    naming: options.rules ? mergeNamingRules(given, readNamingRules(options.rules)) : given,
  });
}

function texts(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Splits at the last `=`, since a pattern can hold one. */
function pairs(value: string, earlier: Pair[] = []): Pair[] {
  const at = value.lastIndexOf("=");
  if (at < 1 || at === value.length - 1) throw new InvalidArgumentError("Expected two parts joined by =.");
  return [...earlier, [value.slice(0, at), value.slice(at + 1)]];
}
