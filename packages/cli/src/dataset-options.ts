import type { InputValue } from "@runcast/contract";
import { type Command, Option } from "commander";
import { texts } from "./option-values.ts";

export interface DatasetOptions {
  dataset?: string;
  extractor?: string[];
}

export function extractorOption(): Option {
  return new Option(
    "--extractor <module>",
    "a module of your own that adds a data set's features; repeatable",
  ).argParser(texts);
}

export function addDatasetOptions(command: Command, description: string): Command {
  return command
    .option("--dataset <file>", description)
    .addOption(extractorOption())
    .hook("preAction", () => {
      const { dataset, extractor } = command.opts<DatasetOptions>();
      if (extractor && dataset === undefined) throw new Error("--extractor needs --dataset");
    });
}

export async function datasetInputs({ dataset, extractor }: DatasetOptions): Promise<Record<string, InputValue>> {
  if (dataset === undefined) return {};
  const { datasetFeatures } = await import("@runcast/studies/datasets");
  return datasetFeatures(dataset, { extractor });
}
