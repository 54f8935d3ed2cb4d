import { Command, Option } from "commander";
import { historyOption, leastWasteOption, riskOption } from "../advice-options.ts";
import { connectionOption } from "../connection-option.ts";
import type { AdviceOptions } from "../engines/advice.ts";
import type { NextflowOptions } from "../engines/nextflow.ts";
import type { SyncOptions } from "../engines/sacct-sync.ts";
import type { SlurmOptions } from "../engines/slurm.ts";
import { addHistoryOptions } from "../history-options.ts";
import { addNamingOptions } from "../naming-options.ts";

function glue(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(riskOption())
    .option("--log-only", "only say what would be set")
    .addOption(connectionOption());
}

function withCeiling(command: Command): Command {
  return command
    .option("--max-time <duration>", "never ask for longer, such as 48h")
    .option("--max-memory <size>", "never ask for more, such as 256G");
}

function withLadders(command: Command): Command {
  return addHistoryOptions(
    withCeiling(command)
      .argument("[tasks...]", "only these task types (default: all of the workflow's, which takes the full token)")
      .addOption(historyOption().conflicts("data"))
      .addOption(leastWasteOption().conflicts("risk")),
  );
}

const nextflow = withLadders(glue("nextflow", "print a config for `nextflow run -c`"))
  .option("--live", "also report each task's start and end")
  .addOption(
    new Option("--per-task", "report live, and ask for each task's limits as it is created").conflicts("history"),
  )
  .action(async (tasks: string[], options: NextflowOptions) => {
    console.log(await (await import("../engines/nextflow.ts")).nextflowConfig(tasks, options));
  });

const snakemake = withLadders(glue("snakemake", "print a profile for `snakemake --profile`")).action(
  async (tasks: string[], options: AdviceOptions) => {
    console.log(await (await import("../engines/snakemake.ts")).snakemakeProfile(tasks, options));
  },
);

const slurm = glue("slurm", "print a cli_filter.lua that sets the limits of jobs that opt in")
  .requiredOption("--token-file <path>", "where every user's sbatch can read the ask token")
  .option("--url <address>", "where the login nodes reach Runcast (default: the running system's address)")
  .option("--workflow <name>", "the workflow that sacct's jobs are imported into")
  .action(async (options: SlurmOptions) => {
    console.log((await import("../engines/slurm.ts")).slurmFilter(options));
  });

const sbatch = withCeiling(glue("sbatch", "print the sbatch options that apply the advice to one script"))
  .argument("<script>", "a batch script, whose #SBATCH lines are read")
  .option("--workflow <name>", "the workflow that sacct's jobs are imported into")
  .action(async (script: string, options: AdviceOptions) => {
    await (await import("../engines/sbatch.ts")).showSbatchOptions(script, options);
  });

const syncSlurm = addNamingOptions(new Command("slurm"))
  .description("import the jobs that sacct lists")
  .argument("[sacct-options...]", "after --, such as --partition=gpu")
  .option("--since <duration>", "how far back to start", "30d")
  .option("--every <duration>", "keep running, and import the new jobs this often")
  .addOption(connectionOption())
  .action(async (sacctOptions: string[], options: SyncOptions) => {
    await (await import("../engines/sacct-sync.ts")).syncSacct(sacctOptions, options);
  });

export const engineCommands = [
  new Command("config")
    .description("write the glue that applies Runcast's limits in an engine")
    .addCommand(nextflow)
    .addCommand(snakemake)
    .addCommand(slurm)
    .addCommand(sbatch),

  new Command("sync").description("keep the history in step with an engine's own").addCommand(syncSlurm),

  new Command("spark-submit")
    .description("run spark-submit, and report the application's end by its exit status")
    .argument("<arguments...>", "spark-submit's own")
    .helpOption(false)
    .allowUnknownOption()
    .action(async () => {
      // The parser would drop a `--` that is meant for the application.
      await (await import("../engines/spark.ts")).sparkSubmit(process.argv.slice(3));
    }),
];
