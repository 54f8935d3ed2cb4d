import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { snakemakeBin } from "../../infra/local/engines.ts";
import { RUNCAST, startThrowawaySystem } from "../../infra/local/runcast.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const snakemakeProgram = join(snakemakeBin(), "snakemake");
const cwd = mkdtempSync(join(tmpdir(), "runcast-snakemake-"));
const system = await startThrowawaySystem();
const env = { ...system.env, PYTHONPATH: resolve(ROOT, "packages/python-client/src") };

function step(program: string, args: string[]): string {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} failed:\n${stderr}`);
  return stdout.trim();
}

try {
  const snakefile = resolve(ROOT, "examples/snakemake/Snakefile");
  step(snakemakeProgram, ["--snakefile", snakefile, "--cores", "2", "--logger", "runcast"]);
  await system.settle();
  console.log("The plugin has reported the run:");
  console.log(step(process.execPath, [RUNCAST, "status"]));
  console.log("\nOn a cluster, a job for 20 MB would now ask for this, in place of an hour and 8,000 MB:");
  const request = ["compress", "--with", "bytes=20000000", "--with", "threads=1", "--for", "snakemake"];
  console.log(step(process.execPath, [RUNCAST, "limits", ...request]));
} finally {
  await system.remove();
  rmSync(cwd, { recursive: true });
}
