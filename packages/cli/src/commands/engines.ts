import { Command } from "commander";
import { nextflow } from "./engines/nextflow.ts";
import { sbatch, slurm, syncSlurm } from "./engines/slurm.ts";
import { snakemake } from "./engines/snakemake.ts";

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
