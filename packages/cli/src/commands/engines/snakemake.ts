import type { AdviceOptions } from "../../engines/advice.ts";
import { glue, withLadders } from "./glue-options.ts";

export const snakemake = withLadders(glue("snakemake", "print a profile for `snakemake --profile`")).action(
  async (tasks: string[], options: AdviceOptions) => {
    console.log(await (await import("../../engines/snakemake.ts")).snakemakeProfile(tasks, options));
  },
);
