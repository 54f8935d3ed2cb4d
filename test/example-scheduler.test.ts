import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { madeUpHistory } from "../examples/scheduler/made-up-history.ts";
import { makespanOf, place } from "../examples/scheduler/place.ts";
import { splitHistory } from "../examples/scheduler/workload.ts";

test("no run of a hidden sample is learned", () => {
  const { seen, hidden } = splitHistory(madeUpHistory(), undefined, 0);
  const hiddenSubjects = new Set(hidden.map(({ subject }) => subject));
  expect(hiddenSubjects.size).toBe(12);
  expect(seen.filter(({ subject }) => hiddenSubjects.has(subject))).toEqual([]);
});

test("a plan is judged by true durations, whatever was believed", () => {
  const job = (fast, slow, parent) => ({
    parent,
    runs: new Map(
      Object.entries({ fast, slow }).map(([type, durationSeconds]) => [type, { machine: { type }, durationSeconds }]),
    ),
  });
  const first = job(1, 10);
  const jobs = [first, job(2, 20, first), job(3, 4)];
  expect(makespanOf(place(jobs, ["slow", "fast"], (run) => run.durationSeconds))).toBe(4);
  expect(makespanOf(place(jobs, ["slow", "fast"], () => 1))).toBe(30);
});

test("on its made-up history, the example closes over half the gap and its limits hold", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", "examples/scheduler/main.ts"]);
  const firstPercentOf = (row) => Number(new RegExp(`│ ${row} .*?([\\d.-]+)%`).exec(stdout)[1]);
  expect(firstPercentOf("made-up")).toBeGreaterThan(50);
  expect(firstPercentOf("time")).toBeLessThanOrEqual(2);
  expect(firstPercentOf("memory")).toBeLessThanOrEqual(2);
});
