import type { Scope } from "@runcast/contract";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { type ConnectionOptions, connectionOption } from "../connection-option.ts";
import type { CloseOptions } from "../operators/close.ts";
import type { ExportOptions } from "../operators/export.ts";
import type { ForgetOptions } from "../operators/forget.ts";
import type { TaskOptions } from "../operators/task-types.ts";

const taskTypes = () => import("../operators/task-types.ts");

function taskCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .argument("<task>", "the task's name")
    .option("--workflow <name>", "its workflow", "default")
    .addOption(connectionOption());
}

function parseVersion(text: string): number {
  if (!/^v?[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a version, such as 3.");
  return Number(text.replace("v", ""));
}

export const operationCommands = [
  new Command("dashboard")
    .description("print a new link to the web dashboard")
    .addOption(connectionOption())
    .action(async (options: ConnectionOptions) => (await import("../operators/link.ts")).printLink(options)),

  new Command("token")
    .description("print a token that only asks, or one that only sends events")
    .addArgument(new Argument("<scope>").choices(["ask", "report"] satisfies Scope[]))
    .addOption(connectionOption())
    .action(async (scope: Scope, options: ConnectionOptions) =>
      (await import("../operators/token.ts")).printToken(scope, options),
    ),

  taskCommand("models", "list a task type's kept models, and how its last training ended").action(
    async (task: string, options: TaskOptions) => (await taskTypes()).printModels(task, options),
  ),

  taskCommand("retrain", "train a task type now, and end the hold that a rollback put on it")
    .option("--no-wait", "return once the training is queued")
    .action(async (task: string, options: TaskOptions & { wait: boolean }) =>
      (await taskTypes()).retrain(task, options),
    ),

  taskCommand("rollback", "serve an earlier model, and hold it until the next `runcast retrain`")
    .option("--to <version>", "one that `runcast models` lists (default: the one before the serving one)", parseVersion)
    .action(async (task: string, options: TaskOptions & { to?: number }) =>
      (await taskTypes()).rollback(task, options),
    ),

  new Command("forget")
    .description("delete the history and models of a task type, a workflow, or whatever matches a pattern")
    .argument("[task]", "the task's name")
    .option("--workflow <name>", 'its workflow (default: "default"); with nothing else, the whole workflow')
    .option("--match <pattern>", "the tasks whose names match; * stands for any text")
    .option("--match-workflow <pattern>", "the workflows whose names match")
    .option("--one-offs", "the history that the workflow's one-off names share")
    .option("--yes", "really delete them; without it, they are only listed")
    .addOption(connectionOption())
    .action(async (task: string | undefined, options: ForgetOptions) =>
      (await import("../operators/forget.ts")).forget(task, options),
    ),

  new Command("close")
    .description("end a running task, or a workflow run, whose end will never be reported")
    .option("--workflow <name>", "its workflow", "default")
    .option("--id <id>", "one running task")
    .option("--run <name>", "a workflow run, with all its running tasks")
    .option("--lost", "every task of the workflow whose end is long overdue")
    .option("--succeeded", "the run went to its end, so finish times may be learned from it")
    .addOption(connectionOption())
    .action(async (options: CloseOptions) => (await import("../operators/close.ts")).close(options)),

  new Command("export")
    .description("print the retained history as event lines, oldest first")
    .argument("[task]", "only tasks of this name")
    .option("--workflow <name>", "only this workflow")
    .addOption(new Option("--set-aside", "the events that could not be learned, in its place").conflicts("workflow"))
    .addOption(connectionOption())
    .action(async (task: string | undefined, options: ExportOptions) =>
      (await import("../operators/export.ts")).exportHistory(task, options),
    ),
];
