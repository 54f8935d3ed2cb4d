import { Command, InvalidArgumentError } from "commander";
import { extractorOption } from "../dataset-options.ts";
import { texts, wholeNumber } from "../option-values.ts";
import type { BuildOptions } from "../studies/build-history.ts";
import { seedOption } from "../studies/options.ts";

export const buildHistoryCommand = new Command("build-history")
  .description("time a command on random rows and columns of a data set, and print one event line per run")
  .usage("DATASET --task NAME [options] -- COMMAND [ARGUMENT...]")
  .argument("<dataset>", "a CSV, TSV or ARFF file")
  .argument("<command...>", "the program and its arguments, after --; {} stands for the sample's path")
  .requiredOption("--task <name>", "the task type of the events")
  .option("--workflow <name>", "the workflow of the events")
  .option("--runs <count>", "how many samples to time", wholeNumber(1, 1e6), 200)
  .option("--keep <column>", "a column that every sample has; repeatable (default: the last)", texts)
  .option("--min-rows <count>", "the smallest sample (default: a hundredth of the largest)", wholeNumber(1, 1e7))
  .option("--max-rows <count>", "the largest sample", wholeNumber(1, 1e7), 100_000)
  .option("--column-chance <ratio>", "the chance that any other column is in a sample", chance, 0.5)
  .option("--delimiter <text>", "the separator between cells, if it is not recognised")
  .option("--encoding <name>", "the data set's text encoding (default: utf-8)")
  .addOption(extractorOption())
  .addOption(seedOption())
  .action(async (dataset: string, command: string[], options: BuildOptions) => {
    const { buildHistory } = await import("../studies/build-history.ts");
    await buildHistory(dataset, command, options);
  });

function chance(text: string): number {
  if (Number(text) > 0 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Expected a number above 0, and at most 1.");
}
