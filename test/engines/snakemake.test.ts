import { expect, test } from "vitest";
import { run } from "./support.ts";

test("the example imports real Snakemake's benchmarks, and then sets a rule's runtime from a prediction", async () => {
  const { stdout } = await run(process.execPath, ["--import", "tsx", "examples/snakemake/run.ts"]);
  const [fallback, predicted] = Array.from(stdout.matchAll(/runtime: (\d+) min/g), ([, minutes]) => Number(minutes));
  expect(stdout).toContain("6 accepted, 0 already known");
  expect(fallback).toBe(60);
  expect(predicted).toBe(1);
});
