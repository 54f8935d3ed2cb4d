import type { Mode, SavingsRequest } from "@runcast/contract";
import { Command, Option } from "commander";
import { type ConnectionOptions, connectionOption } from "../connection-option.ts";
import type { RailOptions } from "../decisions/rails.ts";
import type { RecordOptions } from "../decisions/record.ts";
import type { SavingsOptions } from "../decisions/savings.ts";
import { wholeNumber } from "../option-values.ts";

const rails = () => import("../decisions/rails.ts");

function reportCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .option("--workflow <name>", "only this workflow")
    .option("--task <name>", "only tasks of this name")
    .option("--run <name>", "only this workflow run")
    .option("--json", "print the same as JSON")
    .addOption(connectionOption());
}

function railCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .argument("[task]", "one task type of the workflow")
    .option("--workflow <name>", "one workflow (default: everything)")
    .addOption(connectionOption());
}

function switchCommand(name: string, description: string, stopped: boolean): Command {
  return new Command(name)
    .description(description)
    .addOption(connectionOption())
    .action(async (options: ConnectionOptions) => (await rails()).switchAdvice(stopped, options));
}

const GROUPINGS: SavingsRequest["by"][] = ["task", "workflow", "run", "user", "account"];

export const savingsCommand = reportCommand(
  "savings",
  "sum what the advised limits saved, and the kills that they caused",
)
  .addOption(new Option("--by <grouping>", "what each row is").choices(GROUPINGS as string[]).default("task"))
  .option("--since <time>", "a date, an ISO time, or an age such as 7d")
  .option("--until <time>", "the end of the period, in the same forms")
  .action(async (options: SavingsOptions) => (await import("../decisions/savings.ts")).printSavings(options));

export const decisionsCommand = reportCommand("decisions", "show what tasks were advised and why, and how they ended")
  .argument("[id]", "one attempt, in full")
  .option("--user <name>", "only this user's")
  .option("--killed", "only those that the advice killed, or in log-only mode would have")
  .option("--count <n>", "how many of the newest", wholeNumber(1, 1_000), 20)
  .action(async (id: string | undefined, options: RecordOptions) =>
    (await import("../decisions/record.ts")).printDecisions(id, options),
  );

export const railsCommand = new Command("rails")
  .description("show or set the guard rails on advised limits, or switch all advice off")
  .addCommand(
    new Command("list")
      .description("show the guard rails")
      .option("--json", "print them as JSON")
      .addOption(connectionOption())
      .action(async (options: ConnectionOptions & { json?: boolean }) => (await rails()).listRails(options)),
    { isDefault: true },
  )
  .addCommand(
    railCommand("set", "change the rail of everything, a workflow or a task type")
      .addOption(
        new Option("--mode <mode>", "apply advice, only record it, or give none").choices([
          "on",
          "log-only",
          "off",
        ] satisfies Mode[]),
      )
      .option("--floor-time <duration>", "cut no time limit below this, such as 10m")
      .option("--floor-memory <size>", "cut no memory below this, such as 2G")
      .option("--largest-cut <share>", "take at most this much off a task's own limit, such as 50%")
      .action(async (task: string | undefined, options: RailOptions) => (await rails()).setRail(task, options)),
  )
  .addCommand(
    railCommand("clear", "remove a rail, so that the wider ones apply").action(
      async (task: string | undefined, options: RailOptions) => (await rails()).clearRail(task, options),
    ),
  )
  .addCommand(switchCommand("stop", "switch all advice off at once, whatever the rails say", true))
  .addCommand(switchCommand("resume", "let the rails decide again", false));
