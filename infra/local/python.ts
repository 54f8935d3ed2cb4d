import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { cachedFolder } from "./cache.ts";
import { installPrograms, runStep } from "./programs.ts";

/** A cached virtual environment holding the pinned packages. Returns its `bin` folder. */
export function pythonEnvironment(name: string, requirements: readonly `${string}==${string}`[]): string {
  const folder = cachedFolder(`python-${name}`, requirements.join("\n"), (venv) => {
    console.error(`Installing into a Python environment: ${requirements.join(", ")}`);
    createVenv(venv);
    runStep(join(venv, "bin", "python"), ["-m", "pip", "install", "--quiet", ...requirements]);
  });
  return join(folder, "bin");
}

export function createVenv(folder: string): void {
  // Debian ships python3 without the part that makes environments.
  if (spawnSync("python3", ["-c", "import ensurepip"]).status !== 0) installPrograms(["python3"]);
  runStep("python3", ["-m", "venv", folder]);
}
