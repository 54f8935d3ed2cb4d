import { Command } from "commander";
import { type ConnectionOptions, connectionOption } from "../connection-option.ts";
import { addHistoryOptions, type HistoryOptions } from "../history-options.ts";

export const importCommand = addHistoryOptions(new Command("import"))
  .description("send history files to the running system")
  .argument("<files...>", "files, folders, or - for standard input")
  .addOption(connectionOption())
  .action(async (files: string[], options: HistoryOptions & ConnectionOptions) => {
    const { importHistory } = await import("../import-history.ts");
    await importHistory(files, options);
  });
