import { Command, Option } from "commander";
import { leastWasteOption, riskOption } from "../advice-options.ts";
import { addHistoryOptions } from "../history-options.ts";
import { addModelOptions } from "../model-options.ts";
import { htmlFile } from "../option-values.ts";
import type { ReplayCommandOptions } from "../replay/replay-files.ts";

export const replayCommand = addModelOptions(addHistoryOptions(new Command("replay")), { withPolicy: true })
  .description(
    "run the live loop on a history, with no servers, and report its accuracy and what its limits would save",
  )
  .argument("<files...>", "files, folders, or - for standard input")
  .option("--report <file>", "write the report as one HTML page, with plots", htmlFile)
  .option("--predictions <file>", "write one prediction line per succeeded event")
  .option("--limits <file>", "write the limits advised for each succeeded event")
  .addOption(riskOption())
  .addOption(leastWasteOption().conflicts("risk"))
  .option("--waits <file>", "write the wait predicted for each event at its submittedAt")
  .option("--finish-times <file>", "write the time left of each workflow run under way, at every tick")
  .option("--every <duration>", "the time between those ticks (default: 10m)")
  .addOption(
    new Option("--at <moment>", "when each task is predicted").choices(["start", "submission"]).default("start"),
  )
  .option("--no-start-events", "for an engine that reports tasks only when they end")
  .option("--training-seconds <duration>", "how long each training takes on the events' clock (default: 0)")
  .option("--json", "print the report as JSON")
  .action(async (files: string[], options: ReplayCommandOptions) => {
    const { replayFiles } = await import("../replay/replay-files.ts");
    await replayFiles(files, options);
  });
