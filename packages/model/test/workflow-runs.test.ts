import { expect, test } from "vitest";
import { MAX_TASKS_PER_RUN, WorkflowRuns } from "../src/index.ts";

const DAY_MS = 86_400_000;
const eventOf = (run, id, fields = {}) => {
  const span = { finishedAt: "2026-03-01T00:00:00Z", durationSeconds: 5 };
  return { workflow: "w", run, id: `${run}/${id}`, task: `t${id % 3}`, status: "succeeded", ...span, ...fields };
};
const none = { inRun: () => new Set() };
const newRuns = () => new WorkflowRuns({ queued: none, running: none });
const textOf = (runs) => JSON.stringify({ header: runs.header, saved: runs.saved() });
const namesIn = (runs) => runs.all().map(({ facts }) => facts.name);

function addRun(runs, day, fields) {
  for (let id = 0; id < 50; id++) runs.ended(eventOf(`r${day}`, id, fields), day * DAY_MS + 1000 * id);
}

test("a restored copy goes on exactly as the original does", () => {
  const original = newRuns();
  addRun(original, 0);
  original.started(eventOf("open", 0), DAY_MS);
  original.setDeadline({ withinSeconds: 60 });
  const { header, saved } = JSON.parse(textOf(original));
  const copy = Object.assign(newRuns(), { header });
  for (const run of saved) copy.restore(run);
  for (const runs of [original, copy]) {
    runs.ended(eventOf("r0", 52, { parents: ["r0/0"] }), 99_000);
    for (let day = 1; day < 30; day++) addRun(runs, day);
  }
  expect(textOf(copy)).toBe(textOf(original));
});

test("an old history that arrives late pushes out none of the present", () => {
  const runs = newRuns();
  runs.started(eventOf("open", 0), 1000 * DAY_MS);
  for (let day = 999; day > 0; day--) addRun(runs, day);
  expect(namesIn(runs).length).toBeLessThan(20);
  expect(namesIn(runs).slice(0, 3)).toEqual(["open", "r999", "r998"]);
});

test("runs that fail never push out those that went well", () => {
  const runs = newRuns();
  for (let day = 0; day < 4; day++) addRun(runs, day);
  for (let day = 4; day < 60; day++) addRun(runs, day, { status: "failed" });
  expect(namesIn(runs).slice(0, 4)).toEqual(["r0", "r1", "r2", "r3"]);
  expect(namesIn(runs).length).toBeLessThan(25);
});

test("it stays within its bounds whatever comes", () => {
  const runs = newRuns();
  for (let run = 0; run < 3_000; run++) runs.started(eventOf(`r${run}`, 0), run);
  expect(namesIn(runs).length).toBeLessThanOrEqual(1_200);
  for (let id = 0; id <= MAX_TASKS_PER_RUN; id++) runs.ended(eventOf("huge", id), DAY_MS);
  expect(runs.all().at(-1)).toMatchObject({ size: MAX_TASKS_PER_RUN, facts: { isTooLarge: true } });
});

test("a forgotten task type can be sent again without counting twice", () => {
  const runs = newRuns();
  addRun(runs, 0);
  runs.forget((task) => task === "t0");
  runs.ended(eventOf("r0", 0), 0);
  const tasks = runs
    .all()[0]
    .succeeded()
    .map(({ task }) => task);
  expect([tasks.length, tasks.filter((task) => task === "t0").length]).toEqual([34, 1]);
});

test("a run's own deadline wins over its workflow's", () => {
  const runs = newRuns();
  for (const run of ["a", "b"]) runs.started(eventOf(run, 0), 1_000);
  runs.setDeadline({ withinSeconds: 60 });
  runs.setDeadline({ run: "b", dueAtMs: 5_000 });
  expect(runs.all().map((run) => runs.deadlineMsOf(run))).toEqual([61_000, 5_000]);
});
