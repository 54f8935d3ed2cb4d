import { stringify } from "yaml";
import { ratioOf } from "../planning/arguments.ts";
import { ceilingOf } from "../planning/limits.ts";

export interface ProfileOptions {
  workflow?: string;
  risk?: string;
  goal?: "least-waste";
  logOnly?: boolean;
  maxTime?: string;
  maxMemory?: string;
}

/** It sets only the plugin's own options, so it takes nothing away from a site's profile. */
export function snakemakeProfile(rules: string[], options: ProfileOptions): string {
  const { seconds, memoryBytes } = ceilingOf(options) ?? {};
  const settings = {
    workflow: options.workflow,
    rules: rules.join(",") || undefined,
    risk: ratioOf("--risk", options.risk),
    goal: options.goal,
    "log-only": options.logOnly,
    "max-runtime": seconds && Math.floor(seconds / 60),
    // Slurm reads Snakemake's MB as MiB, and the ceiling has to hold there too.
    "max-mem-mb": memoryBytes && Math.floor(memoryBytes / 2 ** 20),
  };
  const named = Object.entries(settings).map(([name, value]) => [`logger-runcast-${name}`, value]);
  return stringify({ logger: "runcast", ...Object.fromEntries(named) });
}
