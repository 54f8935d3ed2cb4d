#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { buildHistoryCommand } from "./commands/build-history.ts";
import { convertCommand } from "./commands/convert.ts";
import { decisionsCommand, railsCommand, savingsCommand } from "./commands/decisions.ts";
import { engineCommands } from "./commands/engines.ts";
import { evaluateCommand } from "./commands/evaluate.ts";
import { importCommand } from "./commands/import.ts";
import { operationCommands } from "./commands/operations.ts";
import { planningCommands } from "./commands/planning.ts";
import { predictCommand } from "./commands/predict.ts";
import { predictabilityCommand } from "./commands/predictability.ts";
import { replayCommand } from "./commands/replay.ts";
import { runCommand } from "./commands/run.ts";
import { serviceCommands } from "./commands/services.ts";
import { statusCommand } from "./commands/status.ts";
import { upCommand } from "./commands/up.ts";

// Each command loads its implementation on use, so that `runcast run` starts quickly.
const program = new Command("runcast").description(manifest.description).version(manifest.version);
program.addCommand(upCommand);
for (const command of serviceCommands) program.addCommand(command);
program.addCommand(convertCommand);
program.addCommand(importCommand);
program.addCommand(runCommand);
program.addCommand(statusCommand);
program.addCommand(savingsCommand);
program.addCommand(decisionsCommand);
program.addCommand(railsCommand);
program.addCommand(replayCommand);
program.addCommand(predictCommand);
program.addCommand(evaluateCommand);
program.addCommand(predictabilityCommand);
program.addCommand(buildHistoryCommand);
for (const command of planningCommands) program.addCommand(command);
for (const command of engineCommands) program.addCommand(command);
for (const command of operationCommands) program.addCommand(command);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`runcast: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
