import { pipeline } from "node:stream/promises";
import { Command } from "commander";
import { addHistoryOptions, type HistoryOptions, readHistory } from "../history-options.ts";

export const convertCommand = addHistoryOptions(new Command("convert"))
  .description("print history files as event lines")
  .argument("[files...]", "files, folders, or - for standard input", ["-"])
  .action(async (files: string[], options: HistoryOptions) => {
    const { asJsonLines } = await import("@runcast/importers");
    try {
      await pipeline(asJsonLines(readHistory(files, options)), process.stdout, { end: false });
    } catch (error) {
      // A reader such as `head` may stop early.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  });
