import { Command, Option } from "commander";
import { historyOption, leastWasteOption, riskOption } from "../advice-options.ts";
import { connectionOption } from "../connection-option.ts";
import { addHistoryOptions } from "../history-options.ts";
import { pairs, texts } from "../option-values.ts";
import type { ForecastOptions } from "../planning/forecast.ts";
import type { LimitsOptions } from "../planning/limits.ts";
import type { MachinesOptions } from "../planning/machines.ts";
import type { OverrunsOptions } from "../planning/overruns.ts";
import type { TimeLeftOptions } from "../planning/time-left.ts";
import { addTaskOptions, machineOption } from "../task-options.ts";
import type { DeadlineOptions } from "../workflow-runs/deadline.ts";
import type { RunsOptions } from "../workflow-runs/list.ts";
import type { WatchOptions } from "../workflow-runs/watch.ts";

const ENGINES = ["slurm", "nextflow", "nextflow-config", "snakemake"];

function question(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .option("--json", "print the answer as JSON")
    .addOption(connectionOption());
}

function fromAnyHistory(command: Command): Command {
  return addHistoryOptions(command.addOption(historyOption().conflicts("data")));
}

function aboutOneTask(command: Command): Command {
  return addTaskOptions(fromAnyHistory(command)).argument("[task]", "a task's name, or a whole request as JSON");
}

const deadlineOption = () => new Option("--deadline <duration>", "from now, such as 90m");

export const planningCommands = [
  aboutOneTask(question("time-left", "say how much longer a running task will take"))
    .option("--elapsed <duration>", "how long it has run, such as 30s or 1h20m")
    .addOption(machineOption())
    .action(async (task: string | undefined, options: TimeLeftOptions) => {
      await (await import("../planning/time-left.ts")).showTimeLeft(task, options);
    }),

  aboutOneTask(question("limits", "advise a wall time and a memory request"))
    .addOption(riskOption())
    .addOption(leastWasteOption())
    .option("--own-time <duration>", "the time that the task would ask for without Runcast")
    .option("--own-memory <size>", "the memory that it would ask for, such as 72G")
    .option("--max-time <duration>", "the most that can be had, such as the partition's limit")
    .option("--max-memory <size>", "the most that can be had, such as a node's 256G")
    .addOption(machineOption())
    .addOption(new Option("--for <engine>", "print only the text to paste").choices(ENGINES).conflicts("json"))
    .addOption(new Option("--requests <file>", "request lines, each answered by a line of JSON").conflicts("for"))
    .action(async (task: string | undefined, options: LimitsOptions) => {
      await (await import("../planning/limits.ts")).showLimits(task, options);
    }),

  aboutOneTask(question("machines", "compare machines for a task by time, cost and a deadline"))
    .option("--candidate <type=price>", "a machine type and its price per hour (repeatable)", pairs)
    .option("--candidates <file>", "candidates as a JSON array or JSON lines")
    .addOption(deadlineOption())
    .option("--confidence <ratio>", "the least chance of fitting in time and memory (default: 95%)")
    .addOption(new Option("--goal <goal>", "what to keep low (default: cost)").choices(["cost", "time"]))
    .action(async (task: string | undefined, options: MachinesOptions) => {
      await (await import("../planning/machines.ts")).showMachines(task, options);
    }),

  fromAnyHistory(question("forecast", "say when a workflow will finish, and at what cost"))
    .argument("[file]", "a forecast request or a WfFormat document, or - (default: the events of --run)")
    .option("--slots <number>", "how many tasks can run at once (default: all)")
    .option("--finished <id>", "a task that will not run again (repeatable)", texts)
    .option("--running <id=duration>", "a running task and how long it has run (repeatable)", pairs)
    .addOption(machineOption())
    .option("--price <number>", "the price per hour of one running task")
    .option("--queue <duration>", "how long each task waits to start (default: no time)")
    .option("--fallback <duration>", "the duration of tasks of which nothing is known")
    .addOption(deadlineOption())
    .action(async (file: string | undefined, options: ForecastOptions) => {
      if (file === undefined) await (await import("../workflow-runs/forecast.ts")).showRunForecast(options);
      else await (await import("../planning/forecast.ts")).showForecast(file, options);
    }),

  question("runs", "list the workflow runs under way, with their finish times, and the recent ones")
    .option("--workflow <name>", "only this workflow")
    .option("--limit <number>", "how many of each to list (default: 50)")
    .action(async (options: RunsOptions) => (await import("../workflow-runs/list.ts")).showRuns(options)),

  question("watch", "follow a workflow run with a progress bar until it ends")
    .option("--workflow <name>", "its workflow")
    .option("--run <name>", "the run (default: the latest under way)")
    .addOption(deadlineOption())
    .option("--every <duration>", "how often to ask", "5s")
    .action(async (options: WatchOptions) => (await import("../workflow-runs/watch.ts")).watchRun(options)),

  new Command("deadline")
    .description("set the deadline of a workflow's runs, for the alert and the dashboard")
    .argument("<when>", "a duration from a run's start such as 6h, an ISO time for one run, or none")
    .option("--workflow <name>", "the workflow", "default")
    .option("--run <name>", "only this run (default: every run)")
    .addOption(connectionOption())
    .action(async (when: string, options: DeadlineOptions) => {
      await (await import("../workflow-runs/deadline.ts")).setDeadline(when, options);
    }),

  question("overruns", "list the tasks that are running past their 95% quantile")
    .option("--workflow <name>", "only this workflow")
    .option("--task <name>", "only this task type")
    .option("--run <name>", "only this workflow run")
    .option("--limit <number>", "how many to list (default: 100)")
    .action(async (options: OverrunsOptions) => {
      await (await import("../planning/overruns.ts")).showOverruns(options);
    }),
];
