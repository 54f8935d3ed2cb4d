import { Option } from "commander";
import type { NextflowOptions } from "../../engines/nextflow.ts";
import { glue, withLadders } from "./glue-options.ts";

export const nextflow = withLadders(glue("nextflow", "print a config for `nextflow run -c`"))
  .option("--live", "also report each task's start and end")
  .addOption(
    new Option("--per-task", "report live, and ask for each task's limits as it is created").conflicts("history"),
  )
  .action(async (tasks: string[], options: NextflowOptions) => {
    console.log(await (await import("../../engines/nextflow.ts")).nextflowConfig(tasks, options));
  });
