import fc from "fast-check";
import { expect, test } from "vitest";
import { withEngineMargins } from "../src/engine-margins.ts";
import { pasteForms } from "../src/paste.ts";

const GIB = 2 ** 30;

test("each form is in its engine's syntax, with that engine's margins", () => {
  expect(pasteForms({ seconds: 93_900, memoryBytes: 2 * GIB })).toEqual({
    slurm: "--time=1-02:05:00 --mem=2048M",
    nextflow: "time '1570m'\nmemory '2112 MB'",
    nextflowConfig: "time = '1570m'\nmemory = '2112 MB'",
    snakemake: "resources: runtime=1567, mem_mb=2685",
  });
});

test("a limit that is declined stays the request's own", () => {
  expect(pasteForms({ seconds: 60 }, { limits: { seconds: 3600, memoryBytes: GIB } }).slurm).toBe(
    "--time=00:01:00 --mem=1024M",
  );
  expect(pasteForms({ seconds: 60 }).slurm).toBe("--time=00:01:00");
  expect(pasteForms({}, { limits: { seconds: 3600 } })).toBeUndefined();
});

test("a margin passes neither the ceiling nor a request's own limit that was enough", () => {
  const seconds = (bounds) => withEngineMargins("nextflow", { seconds: 600 }, bounds).seconds;
  expect(seconds({ limits: { seconds: 700 } })).toBe(700);
  expect(seconds({ ceiling: { seconds: 800 } })).toBe(800);
  expect(seconds({ limits: { seconds: 300 } })).toBe(900);
});

test("no form rounds down", () => {
  const limits = fc.record({
    seconds: fc.integer({ min: 1, max: 1e8 }),
    memoryBytes: fc.integer({ min: 1, max: 2 ** 42 }),
  });
  const property = fc.property(limits, ({ seconds, memoryBytes }) => {
    const { slurm, snakemake } = pasteForms({ seconds, memoryBytes });
    const [, days = 0, hours, minutes, mebibytes] = /^--time=(?:(\d+)-)?(\d\d):(\d\d):00 --mem=(\d+)M$/.exec(slurm);
    expect(days * 86_400 + hours * 3600 + minutes * 60).toBeGreaterThanOrEqual(seconds);
    expect(mebibytes * 2 ** 20).toBeGreaterThanOrEqual(memoryBytes);
    expect(/mem_mb=(\d+)$/.exec(snakemake)[1] * 1e6).toBeGreaterThanOrEqual(memoryBytes);
  });
  fc.assert(property, { seed: 1 });
});
