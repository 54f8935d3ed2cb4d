import { limitsRequestSchema, parseEvent } from "@runcast/contract";
import { Predictor } from "@runcast/model";
import { limitAdvice } from "@runcast/planning";
import { expect, test } from "vitest";
import { guardedLimits, type Rules, rulesFinder } from "../src/index.ts";

const GIB = 2 ** 30;
const OWN = { seconds: 36_000, memoryBytes: 32 * GIB };
const TASK = { task: "align", limits: OWN, inputs: { bytes: 1e9 } };

const predictor = Predictor.fromHistory(
  Array.from({ length: 40 }, (_, n) => {
    return parseEvent({ ...TASK, id: `${n}`, durationSeconds: 600 + (n % 5), usage: { peakMemoryBytes: GIB } }).value;
  }),
);

function guarded(rules: Partial<Rules>, fields: object = {}) {
  const request = limitsRequestSchema.parse({ ...TASK, ...fields });
  return guardedLimits(request, predictor.forecast(request), { mode: "on", ...rules });
}

test.each([undefined, "nextflow", "snakemake"])("without rails, the advice for %s is unchanged", (engine) => {
  const request = limitsRequestSchema.parse({ ...TASK, engine });
  const advice = limitAdvice(request, predictor.forecast(request));
  expect(advice.memoryBytes).toBeLessThan(8 * GIB);
  expect(guarded({}, { engine })).toMatchObject(advice);
});

test("the floor and the largest cut hold for the limits, their retries and what is pasted, and say so", () => {
  const answer = guarded({ floorMemoryBytes: 24 * GIB, largestCut: 0.7 });
  expect(answer).toMatchObject({ seconds: 10_800, memoryBytes: 24 * GIB, advice: { memoryBytes: 24 * GIB } });
  expect(answer.paste?.slurm).toBe("--time=03:00:00 --mem=24576M");
  expect(Math.min(...answer.retries!.map(({ memoryBytes }) => memoryBytes!))).toBeGreaterThanOrEqual(24 * GIB);
  expect(answer.advice.reason).toMatch(/largest cut holds the time limit up.*floor holds the memory limit up/);
});

test("a rail raises no limit past the task's own, or past the ceiling", () => {
  expect(guarded({ floorMemoryBytes: 64 * GIB, floorSeconds: 1e6 })).toMatchObject(OWN);
  expect(guarded({ largestCut: 0 }, { engine: "nextflow" })).toMatchObject(OWN);
  expect(guarded({ largestCut: 0 }, { ceiling: { memoryBytes: 16 * GIB } }).memoryBytes).toBe(16 * GIB);
});

test.each(["log-only", "off"] as const)("under %s, all that an engine could apply is the task's own", (mode) => {
  const answer = guarded({ mode }, { engine: "snakemake" });
  expect(answer).toMatchObject({ ...OWN, retries: undefined, paste: { slurm: "--time=10:00:00 --mem=32768M" } });
  const advised = mode === "off" ? null : guarded({}, { engine: "snakemake" }).memoryBytes;
  expect(answer.advice).toMatchObject({ mode, memoryBytes: advised });
  expect(guarded({ mode }, { limits: undefined })).toMatchObject({
    seconds: null,
    memoryBytes: null,
    paste: undefined,
  });
});

test("each setting comes from the narrowest rail, and a stop overrides them all", () => {
  const rails = [
    { mode: "log-only" as const, floorSeconds: 600 },
    { workflow: "w", largestCut: 0.5 },
    { workflow: "w", task: "align", mode: "on" as const },
  ];
  const rulesFor = rulesFinder({ stopped: false, rails });
  expect(rulesFor({ workflow: "w", task: "align" })).toEqual({ mode: "on", floorSeconds: 600, largestCut: 0.5 });
  expect(rulesFor({ workflow: "other", task: "align" })).toEqual({ mode: "log-only", floorSeconds: 600 });
  expect(rulesFinder({ stopped: true, rails })({ workflow: "w", task: "align" })).toEqual({ mode: "off" });
});
