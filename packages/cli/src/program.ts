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
import { waitCommand } from "./commands/wait.ts";

const COMMANDS = [
  upCommand,
  ...serviceCommands,
  convertCommand,
  importCommand,
  runCommand,
  statusCommand,
  savingsCommand,
  decisionsCommand,
  railsCommand,
  replayCommand,
  predictCommand,
  evaluateCommand,
  predictabilityCommand,
  buildHistoryCommand,
  ...planningCommands,
  waitCommand,
  ...engineCommands,
  ...operationCommands,
];

/** The order of `runcast --help`: by what people want to do. */
const GROUPS: Record<string, string[]> = {
  "Get started:": ["replay", "up", "import", "config", "status", "savings"],
  "Ask about a task:": ["predict", "limits", "time-left", "wait", "machines"],
  "Follow workflow runs:": ["runs", "watch", "forecast", "deadline", "overruns", "dashboard"],
  "Control the advice:": ["rails", "decisions"],
  "Bring in history:": ["convert", "sync", "run", "spark-submit"],
  "Look after models and data:": ["models", "retrain", "rollback", "forget", "close", "export"],
  "Run the services apart:": ["collector", "trainer", "predictor", "token"],
  "Study a history:": ["evaluate", "predictability", "build-history"],
};

// Each command loads its implementation on use, so that `runcast run` starts quickly.
export const program = new Command("runcast")
  .description(manifest.description)
  .version(manifest.version)
  .configureHelp({ subcommandTerm: (command) => command.name() });

const ungrouped = new Map(COMMANDS.map((command) => [command.name(), command]));
for (const [heading, names] of Object.entries(GROUPS)) {
  for (const name of names) {
    const command = ungrouped.get(name);
    if (ungrouped.delete(name)) program.addCommand(command!.helpGroup(heading));
  }
}
program.commandsGroup("More:").helpCommand(true);
for (const command of ungrouped.values()) program.addCommand(command);
