import { type Command, Option } from "commander";
import type { NextflowOptions } from "../../engines/nextflow.ts";
import { addHistoryOptions } from "../../history-options.ts";
import { glue, withLadders } from "./glue-options.ts";

/** Of the options that say how to read a history, these mean something without one. */
const ALWAYS_USED = ["workflow", "ignore"];

export const nextflow = withLadders(glue("nextflow", "print a config for `nextflow run -c`"))
  .addOption(
    new Option("--per-task", "ask for each task's limits, and report live (the default)").conflicts([
      "static",
      "live",
      "history",
    ]),
  )
  .option("--static", "write each process's limits into the config, so that the run needs no server")
  .option("--live", "as --static, but report live")
  .action(async (processes: string[], options: NextflowOptions, command: Command) => {
    if (!options.history) refuseHistoryOptions(command);
    console.log(await (await import("../../engines/nextflow.ts")).nextflowConfig(processes, options));
  });

function refuseHistoryOptions(command: Command): void {
  const idle = addHistoryOptions(command.createCommand()).options.find((option) => {
    const name = option.attributeName();
    return !ALWAYS_USED.includes(name) && command.getOptionValueSource(name) === "cli";
  });
  if (idle) throw new Error(`${idle.long} says how to read the files of --history, and does nothing without it`);
}
