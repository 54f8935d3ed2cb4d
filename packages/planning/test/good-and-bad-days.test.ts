import { expect, test } from "vitest";
import { forecastWorkflow } from "../src/index.ts";
import { endOf, playRun, startOf } from "./pipeline.ts";
import { oracleOf, runs } from "./support.ts";

const stages = ["a", "b", "c", "d"].map((task, at, tasks) => ({ task, seconds: 300, after: tasks.slice(at - 1, at) }));
const shape = { stages, samples: 4, slots: 2, waitSeconds: 0, statesParents: true };
const factors = (deviation, seed) =>
  runs(4_000, ({ noise }) => ({ durationSeconds: noise(deviation) }), seed).map((run) => run.durationSeconds);

/** How many of 100 later runs the 90% interval holds, after 30 runs whose tasks err together and alone by these amounts. */
function intervalsAfter(dayDeviation, ownDeviation) {
  const [days, own] = [factors(dayDeviation, 1), factors(ownDeviation, 2)];
  const played = days
    .slice(0, 130)
    .map((factor, day) => playRun(day, { ...shape, slowness: () => factor * own.pop() }));
  const oracle = oracleOf(played.slice(0, 30).flat());
  const tasks = played[30].map(({ id, workflow, task, run, subject, parents }) => ({
    id,
    workflow,
    task,
    run,
    subject,
    parents,
  }));
  const lengths = played.slice(30).map((events) => (endOf(events.at(-1)) - startOf(events[0])) / 1000);
  return async (request = {}) => {
    const { p05, p95 } = (await forecastWorkflow({ tasks, slots: 2, ...request }, oracle, 0)).quantiles;
    return { held: lengths.filter((seconds) => p05 <= seconds && seconds <= p95).length, width: Math.log(p95 / p05) };
  };
}

test("where whole runs have good and bad days, the interval learns to hold them", async () => {
  const interval = intervalsAfter(0.3, 0.1);
  expect((await interval()).held).toBeGreaterThanOrEqual(80);
  expect((await interval({ correlation: 0.3 })).held).toBeLessThan(75);
});

test("where tasks err as much but each alone, it stays narrow", async () => {
  const interval = intervalsAfter(0, 0.3);
  const [learned, assumed] = [await interval(), await interval({ correlation: 0.3 })];
  expect(learned.held).toBeGreaterThanOrEqual(80);
  expect(learned.width).toBeLessThan(1.3 * assumed.width);
});
