import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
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

/** Runs the workflow, and gives the `runtime` that its last job was given. */
function snakemake(sizesMb: number[]): string | undefined {
  const snakefile = resolve(ROOT, "examples/snakemake/Snakefile");
  step(snakemakeProgram, [
    "-s",
    snakefile,
    "--cores",
    "2",
    "--benchmark-extended",
    "--config",
    `sizes=${sizesMb.join()}`,
  ]);
  return readFileSync(join(cwd, "results", `${sizesMb.at(-1)}.txt`), "utf8")
    .trim()
    .split("\n")
    .at(-1);
}

try {
  console.log(
    `With no history, a job keeps the rule's own. ${snakemake([2, 4, 6, 8, 10, 12, 14, 16, 18, 22, 24, 26])}`,
  );
  console.log(`runcast import benchmarks: ${step(process.execPath, [RUNCAST, "import", "benchmarks"])}`);
  await system.settle();
  console.log(`A new sample gets the advice. ${snakemake([20])}`);
} finally {
  await system.remove();
  rmSync(cwd, { recursive: true });
}
