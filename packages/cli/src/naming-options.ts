import { readFileSync } from "node:fs";
import type { NamingRulesInput, Pair } from "@runcast/importers";
import { type Command, Option } from "commander";
import { pairs, texts } from "./option-values.ts";

/** The same options name the tasks of files and of the engines' live feeds. */
export interface NamingOptions {
  workflow?: string;
  run?: string;
  rename?: Pair[];
  ignore?: string[];
  machineType?: Pair[];
  rules?: string;
}

export function addNamingOptions(command: Command): Command {
  const options = [
    new Option("--workflow <name>", "put every task in this workflow"),
    new Option("--run <name>", "put every task in this workflow run"),
    new Option("--rename <pattern=name>", "rename the tasks that match; $1 is a group (repeatable)").argParser(pairs),
    new Option("--ignore <pattern>", "leave out the tasks that match (repeatable)").argParser(texts),
    new Option("--machine-type <pattern=type>", "the type of the hosts that match (repeatable)").argParser(pairs),
    new Option("--rules <file>", "all of these as JSON").env("RUNCAST_RULES_FILE"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Naming the engines' tasks:"));
  return command;
}

/** The options' rules, ahead of those in `--rules` or RUNCAST_RULES. */
export async function namingRulesOf(options: NamingOptions): Promise<NamingRulesInput> {
  const { checkNamingRules } = await import("@runcast/importers");
  const shared = checkNamingRules(
    options.rules ? readFileSync(options.rules, "utf8") : process.env.RUNCAST_RULES || "{}",
  );
  const { rename = [], ignore = [], machineType = [] } = options;
  return {
    workflow: options.workflow ?? shared.workflow,
    run: options.run ?? shared.run,
    ignore: [...ignore, ...(shared.ignore ?? [])],
    rename: [...rename.map(([match, to]) => ({ match, to })), ...(shared.rename ?? [])],
    machines: [...machineType.map(([match, type]) => ({ match, type })), ...(shared.machines ?? [])],
  };
}
