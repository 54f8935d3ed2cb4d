import { Command } from "commander";
import { leastWasteOption, riskOption } from "../../advice-options.ts";
import type { ProfileOptions } from "../../engines/snakemake.ts";

export const snakemake = new Command("snakemake")
  .description("print the lines of a Snakemake profile that switch on Runcast's plugin")
  .argument("[rules...]", "advise only these rules (default: all)")
  .option("--workflow <name>", "the workflow's name in Runcast")
  .addOption(riskOption())
  .addOption(leastWasteOption().conflicts("risk"))
  .option("--log-only", "only say what would be set")
  .option("--max-time <duration>", "allow more than a rule's own time, up to this, such as 48h")
  .option("--max-memory <size>", "allow more than a rule's own memory, up to this, such as 256G")
  .action(async (rules: string[], options: ProfileOptions) => {
    process.stdout.write((await import("../../engines/snakemake.ts")).snakemakeProfile(rules, options));
  });
