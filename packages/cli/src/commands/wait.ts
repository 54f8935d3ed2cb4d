import { Command } from "commander";
import { connectionOption } from "../connection-option.ts";
import { addNamingOptions } from "../naming-options.ts";
import type { WaitOptions } from "../planning/wait.ts";

export const waitCommand = addNamingOptions(new Command("wait"))
  .description("say when a Slurm job will start, or compare partitions for it")
  .argument("[job]", "a queued job's number, or a script that is yet to be submitted (default: list the queues)")
  .option("--partition <names>", "the partitions to compare, such as short,long")
  .option("--json", "print the answer as JSON")
  .addOption(connectionOption())
  .action(async (job: string | undefined, options: WaitOptions) => {
    await (await import("../planning/wait.ts")).showWait(job, options);
  });
