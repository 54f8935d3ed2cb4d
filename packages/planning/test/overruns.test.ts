import { Knowledge, modelSettingsSchema, Shared } from "@runcast/model";
import { expect, test } from "vitest";
import { findOverruns } from "../src/index.ts";
import { runs } from "./support.ts";

const START_MS = Date.UTC(2026, 0, 1);
const history = runs(20, ({ noise }) => ({ durationSeconds: 100 * noise(0.05) }));
const start = (id, agoSeconds, task = "align") =>
  runs(1, () => ({
    id,
    task,
    run: `run-of-${id}`,
    subject: "liver",
    status: "running",
    startedAt: new Date(START_MS - 1000 * agoSeconds).toISOString(),
  }));

function overrunsAfter(events, { laterSeconds = 0, ...params } = {}) {
  const knowledge = new Knowledge(modelSettingsSchema.parse({}));
  for (const event of events.flat()) {
    knowledge.apply(knowledge.digest({ kind: "event", event, receivedAtMs: START_MS }, () => undefined, new Shared()));
  }
  const nowMs = START_MS + 1000 * laterSeconds;
  return findOverruns(params, knowledge.running(nowMs), nowMs);
}

const events = [history, start("fresh", 50), start("late", 500), start("stuck", 5000), start("new", 5000, "other")];

test("tasks past their upper quantile are counted, and listed worst first", () => {
  expect(overrunsAfter(events)).toMatchObject({
    running: 4,
    overdue: 2,
    unpredicted: 1,
    tasks: [{ id: "stuck", elapsedSeconds: 5000 }, { id: "late" }],
  });
});

test("an overdue task is given with its run, its subject and how late it is", () => {
  const [late, ...others] = overrunsAfter(events, { run: "run-of-late" }).tasks;
  expect([late, others]).toMatchObject([{ run: "run-of-late", subject: "liver", lost: false }, []]);
  expect(late.lateSeconds).toBeCloseTo(500 - late.quantiles.p95);
});

test("a limit shortens the list and not the count, and a filter narrows both", () => {
  expect(overrunsAfter(events, { limit: 1 })).toMatchObject({ overdue: 2, tasks: [{ id: "stuck" }] });
  expect(overrunsAfter(events, { task: "other" })).toMatchObject({ running: 1, overdue: 0 });
});

test("an end takes a task off the list, and a start that never ends stays on it as lost", () => {
  const end = runs(1, () => ({ id: "stuck", status: "cancelled" }));
  expect(overrunsAfter([...events, end]).tasks).toMatchObject([{ id: "late" }]);
  const { running, overdue, lost, tasks } = overrunsAfter(events, { laterSeconds: 30 * 86_400 });
  expect({ running, overdue, lost }).toEqual({ running: 0, overdue: 0, lost: 4 });
  expect(tasks[0]).toMatchObject({ id: "stuck", lost: true });
});

test("a straggler of a type's very first batch is judged by the others", () => {
  expect(overrunsAfter([start("first", 5000), history]).tasks).toMatchObject([{ id: "first" }]);
});
