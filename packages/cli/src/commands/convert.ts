import { pipeline } from "node:stream/promises";
import type { TaskEvent } from "@runcast/contract";
import { Command } from "commander";
import { addHistoryOptions, type HistoryOptions, readHistory } from "../history-options.ts";

const WRITE_CHARACTERS = 64 * 1024;

export const convertCommand = addHistoryOptions(new Command("convert"))
  .description("print history files as event lines")
  .argument("[files...]", "files, folders, or - for standard input", ["-"])
  .action(async (files: string[], options: HistoryOptions) => {
    try {
      await pipeline(eventLines(readHistory(files, options)), process.stdout, { end: false });
    } catch (error) {
      // A reader such as `head` may stop early.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  });

async function* eventLines(events: AsyncIterable<TaskEvent>): AsyncGenerator<string> {
  let text = "";
  try {
    for await (const event of events) {
      text += `${JSON.stringify(event)}\n`;
      if (text.length < WRITE_CHARACTERS) continue;
      yield text;
      text = "";
    }
  } finally {
    // What was read before an error is still printed.
    yield text;
  }
}
