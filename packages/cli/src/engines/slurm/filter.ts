import { resolve } from "node:path";
import { limitsRequestSchema } from "@runcast/contract";
import { checked } from "@runcast/planning";
import { locate } from "../../connection.ts";
import { type AdviceOptions, sharedRequest } from "../advice.ts";
import filterSource from "../glue/cli_filter.lua" with { type: "text" };

export interface SlurmOptions extends AdviceOptions {
  tokenFile: string;
  url?: string;
}

export function slurmFilter(options: SlurmOptions): string {
  const { workflow, risk } = checked(limitsRequestSchema, { ...sharedRequest("slurm", options), task: "any" });
  const url = options.url ?? locate(options).http;
  // Every user can read the script.
  if (!/^https?:\/\/[^@\s]+$/.test(url))
    throw new Error("the address must look like http://HOST:PORT, with no password");
  return `-- Written by \`runcast config slurm\`. It belongs beside slurm.conf, as cli_filter.lua.
local SETTINGS = {
  url = ${luaText(url.replace(/\/+$/, ""))},
  token_file = ${luaText(resolve(options.tokenFile))},
  workflow = ${luaText(workflow)},
  risk = ${risk},
  logs_only = ${options.logOnly ?? false},
}

${filterSource.trimEnd()}`;
}

function luaText(text: string): string {
  return `"${text.replace(/["\\\n\r]/g, (character) => `\\${String(character.charCodeAt(0)).padStart(3, "0")}`)}"`;
}
