import { availableParallelism } from "node:os";
import { type Command, Option } from "commander";
import { addHistoryOptions, type HistoryOptions } from "../history-options.ts";
import { commaList, htmlFile, texts, wholeNumber } from "../option-values.ts";

export interface StudyOptions extends HistoryOptions {
  only?: string[];
  learners?: string[];
  folds: number;
  maxRuns: number;
  seed: number;
  threads: number;
  report: string;
  json?: boolean;
}

export function addStudyOptions(command: Command): Command {
  command
    .argument("<files...>", "history files, folders, or - for standard input")
    .option("--only <task>", "study only this task, or workflow/task; repeatable", texts)
    .option("--learners <names>", "separated by commas; they run however long they take", commaList)
    .option("--folds <count>", "folds of the cross-validation", wholeNumber(2, 20), 10)
    .option("--max-runs <count>", "study a random sample of a task type that has more", wholeNumber(20, 1e6), 5000)
    .addOption(seedOption())
    .addOption(
      new Option("--threads <count>", "the result is the same for any number")
        .argParser(wholeNumber(1, 1024))
        .default(availableParallelism(), "every core"),
    )
    .option("--report <file>", "where the HTML report goes", htmlFile, `runcast-${command.name()}.html`)
    .option("--json", "print the results as JSON");
  return addHistoryOptions(command);
}

export function seedOption(): Option {
  return new Option("--seed <number>", "another seed draws other samples")
    .argParser(wholeNumber(0, 2 ** 30))
    .default(1);
}
