import { Command } from "commander";
import { connectionOption } from "../connection-option.ts";
import { addDatasetOptions } from "../dataset-options.ts";
import { texts } from "../option-values.ts";
import type { RunOptions } from "../run/options.ts";

export const runCommand = new Command("run")
  .description("run a command untouched, measure it, and report it as an event")
  .usage("--task NAME [options] -- COMMAND [ARGUMENT...]")
  .argument("<command...>", "the program and its arguments, after --")
  .requiredOption("--task <name>", "what kind of task this is")
  .option("--workflow <name>", "the workflow it belongs to")
  .option("--input <name=value>", "a number, label or boolean known before the run; repeatable", texts)
  .option("--input-file <path>", "a file or folder whose size adds to the input `bytes`; repeatable", texts)
  .option("--id <id>", "this attempt's id (default: a random one)")
  .option("--run <id>", "the workflow run")
  .option("--subject <name>", "what the task works on, such as a sample")
  .option("--parent <id>", "the id of an upstream task; repeatable", texts)
  .option("--tool-version <version>", "the tool's version or container")
  .option("--provider <name>", "the cloud or cluster")
  .option("--machine-type <name>", "the instance type or partition")
  .option("--limit-seconds <number>", "the time the scheduler allows; recorded, not enforced")
  .option("--limit-memory-bytes <number>", "the memory the scheduler allows; recorded, not enforced")
  .option("--transfer <path>", "a file or folder that was transferred for this task; repeatable", texts)
  .option("--transfer-seconds <number>", "how long the transfers took, which gives the bandwidth")
  .option("--out <file>", "append the event to this file instead of sending it")
  .addOption(connectionOption().conflicts("out"))
  .action(async (command: [string, ...string[]], options: RunOptions) => {
    const { wrap } = await import("../run/wrap.ts");
    await wrap(command, options);
  });

addDatasetOptions(runCommand, "a CSV or ARFF file whose rows, column counts and columns become inputs");
