import { Command } from "commander";
import { connectionOption } from "../connection-option.ts";
import type { StatusOptions } from "../status.ts";

export const statusCommand = new Command("status")
  .description("show what the running system has learned, and what is waiting")
  .option("--workflow <name>", "list only this workflow's task types")
  .option("--json", "print the same as JSON")
  .addOption(connectionOption())
  .action(async (options: StatusOptions) => {
    const { printStatus } = await import("../status.ts");
    await printStatus(options);
  });
