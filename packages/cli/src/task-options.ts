import { type Command, Option } from "commander";
import { texts } from "./option-values.ts";

/** The options that describe the task being asked about. */
export function addTaskOptions(command: Command): Command {
  return command
    .option("--with <name=value>", "one of the task's inputs (repeatable)", texts)
    .option("--subject <name>", "what the task works on, such as a sample")
    .option("--tool-version <version>", "the tool's version or container");
}

export function machineOption(): Option {
  return new Option("--machine <type>", "the machine type, or a whole machine as JSON");
}
