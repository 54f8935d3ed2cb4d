import { Command } from "commander";
import { historyOption, leastWasteOption, riskOption } from "../../advice-options.ts";
import { connectionOption } from "../../connection-option.ts";
import { addHistoryOptions } from "../../history-options.ts";

export function glue(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .addOption(riskOption())
    .option("--log-only", "only say what would be set")
    .addOption(connectionOption());
}

export function withCeiling(command: Command): Command {
  return command
    .option("--max-time <duration>", "never ask for longer, such as 48h")
    .option("--max-memory <size>", "never ask for more, such as 256G");
}

export function withLadders(command: Command): Command {
  return addHistoryOptions(
    withCeiling(command)
      .argument("[tasks...]", "only these task types (default: all of the workflow's, which takes the full token)")
      .addOption(historyOption().conflicts("data"))
      .addOption(leastWasteOption().conflicts("risk")),
  );
}
