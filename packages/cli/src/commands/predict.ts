import { Command } from "commander";
import { historyOption } from "../advice-options.ts";
import { connectionOption } from "../connection-option.ts";
import { addDatasetOptions } from "../dataset-options.ts";
import { addHistoryOptions } from "../history-options.ts";
import { addModelOptions } from "../model-options.ts";
import type { PredictCommandOptions } from "../predict/predict-requests.ts";
import { addTaskOptions, machineOption } from "../task-options.ts";

export const predictCommand = addModelOptions(addHistoryOptions(new Command("predict")), { withPolicy: false })
  .description("print one prediction line per request, from the running system or from a history")
  .argument("[request]", "one request as JSON, or just a task's name")
  .option("--requests <file>", "request lines; - for standard input, which is the default")
  .addOption(historyOption())
  .addOption(connectionOption())
  .action(async (request: string | undefined, options: PredictCommandOptions) => {
    const { predictRequests } = await import("../predict/predict-requests.ts");
    await predictRequests(request, options);
  });

addTaskOptions(predictCommand).addOption(machineOption());
addDatasetOptions(predictCommand, "a CSV or ARFF file whose features become inputs of every request");
