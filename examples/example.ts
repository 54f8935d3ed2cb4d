import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { RUNCAST } from "../infra/local/runcast.ts";

/** Makes an empty `out` beside the example the working folder. */
export function enterOutputFolder(exampleUrl: string): void {
  const folder = fileURLToPath(new URL("out", exampleUrl));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  process.chdir(folder);
  console.error(`Working in ${folder}`);
}

/** Runs the built command, and ends the example if that fails. `output` may be an open file. */
export function runcast(args: string[], { output = "inherit" as "inherit" | number, quiet = false } = {}): void {
  if (!quiet) console.error(`\n$ runcast ${args.map((word) => (/[\s*]/.test(word) ? `'${word}'` : word)).join(" ")}`);
  const { status } = spawnSync(process.execPath, [RUNCAST, ...args], { stdio: ["ignore", output, "inherit"] });
  if (status !== 0) process.exit(status ?? 1);
}
