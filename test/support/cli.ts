import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { RUNCAST, temporaryFolder } from "./system.ts";

/** Runs a command of the built CLI to its end. Rejects if it fails. */
export function runCli(args: string[], env: NodeJS.ProcessEnv = {}) {
  return promisify(execFile)(process.execPath, [RUNCAST, ...args], { env: { ...process.env, ...env } });
}

export function parseLines(text: string) {
  return (text.match(/[^\n]+/g) ?? []).map((line) => JSON.parse(line));
}

/** The path of a new file with a JSON line for each value. */
export function savedLines(values: object[]): string {
  const path = join(temporaryFolder(), "lines.jsonl");
  writeFileSync(path, values.map((value) => JSON.stringify(value)).join("\n"));
  return path;
}
