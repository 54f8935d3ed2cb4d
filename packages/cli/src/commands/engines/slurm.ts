import { Command } from "commander";
import { riskOption } from "../../advice-options.ts";
import { connectionOption } from "../../connection-option.ts";
import type { AdviceOptions } from "../../engines/advice.ts";
import type { SlurmOptions } from "../../engines/slurm/filter.ts";
import type { SyncOptions } from "../../engines/slurm/sync.ts";
import { addNamingOptions } from "../../naming-options.ts";
import { glue, withCeiling } from "./glue-options.ts";

export const slurm = glue("slurm", "print a cli_filter.lua that sets the limits of jobs that opt in")
  .requiredOption("--token-file <path>", "where every user's sbatch can read the ask token")
  .option("--url <address>", "where the login nodes reach Runcast (default: the running system's address)")
  .option("--workflow <name>", "the workflow that sacct's jobs are imported into")
  .action(async (options: SlurmOptions) => {
    console.log((await import("../../engines/slurm/filter.ts")).slurmFilter(options));
  });

export const sbatch = withCeiling(glue("sbatch", "print the sbatch options that apply the advice to one script"))
  .argument("<script>", "a batch script, whose #SBATCH lines are read")
  .option("--workflow <name>", "the workflow that sacct's jobs are imported into")
  .action(async (script: string, options: AdviceOptions) => {
    await (await import("../../engines/slurm/sbatch.ts")).showSbatchOptions(script, options);
  });

export const syncSlurm = addNamingOptions(new Command("slurm"))
  .description("report the jobs that have ended, and those that wait or run")
  .argument("[sacct-options...]", "after --, such as --partition=gpu")
  .option("--since <duration>", "how far back to start", "30d")
  .option("--every <duration>", "keep running, and make a pass this often")
  .option("--resize", "set the limits of your waiting jobs that opt in")
  .addOption(riskOption())
  .option("--log-only", "with --resize, only say what would be set")
  .addOption(connectionOption())
  .action(async (sacctOptions: string[], options: SyncOptions) => {
    await (await import("../../engines/slurm/sync.ts")).syncSlurm(sacctOptions, options);
  });
