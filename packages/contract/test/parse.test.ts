import { expect, test } from "vitest";
import { LIMITS, parseEvent, parseRequest, taskKey, taskTypeOf } from "../src/index.ts";

const NOW_MS = Date.parse("2026-03-01T12:00:00Z");
const RUN = { id: "1", task: "align", durationSeconds: 0 };

test("defaults are filled in, and unknown fields and nulls are dropped", () => {
  expect(parseEvent({ ...RUN, later: 1, run: null, usage: { cpuSeconds: null } })).toEqual({
    ok: true,
    value: { ...RUN, workflow: "default", status: "succeeded", usage: {} },
  });
});

test("a missing duration comes from the timestamps, whatever their zones", () => {
  const times = { startedAt: "2026-03-01T10:00:00Z", finishedAt: "2026-03-01T12:00:01.5+02:00" };
  expect(parseEvent({ id: "1", task: "align", ...times })).toMatchObject({ value: { durationSeconds: 1.5 } });
});

test.each([
  ["id", { id: "" }],
  ["durationSeconds", { durationSeconds: undefined }],
  ["durationSeconds", { durationSeconds: -1 }],
  ["startedAt", { startedAt: "2026-03-01 10:00" }],
  ["finishedAt", { startedAt: "2026-03-01T10:00:00Z", finishedAt: "2026-03-01T09:00:00Z" }],
  ["finishedAt", { finishedAt: "2026-03-03T00:00:00Z" }],
  ["machine.vcpus", { machine: { vcpus: "4" } }],
  ["inputs.files", { inputs: { files: [1] } }],
  ["inputs", { inputs: Object.fromEntries(Array.from({ length: LIMITS.inputsPerEvent + 1 }, (_, n) => [`i${n}`, n])) }],
])("a bad %s is named", (field, change) => {
  expect(parseEvent({ ...RUN, ...change }, NOW_MS)).toMatchObject({
    ok: false,
    field,
    reason: expect.stringContaining(field),
  });
});

test("every bad field is named once, those of the times too, up to a bound", () => {
  const fieldsIn = (event: unknown) =>
    parseEvent(event)
      .reason.split("; ")
      .map((fault) => fault.split(":")[0]);
  expect(fieldsIn({ task: 7, usage: { cpuSeconds: "1" } })).toEqual([
    "id",
    "task",
    "usage.cpuSeconds",
    "durationSeconds",
  ]);
  expect(fieldsIn({ ...RUN, durationSeconds: -1 })).toEqual(["durationSeconds"]);
  expect(fieldsIn({ ...RUN, parents: Array(50).fill(1) }).at(-1)).toBe("and 40 more");
  expect(fieldsIn(null)).toHaveLength(1);
});

test("an advice's reason is cut short, and never costs the event", () => {
  const { value } = parseEvent({ ...RUN, advice: { mode: "on", seconds: null, reason: "x".repeat(9_000) } });
  expect(value.advice).toEqual({ mode: "on", reason: "x".repeat(2_000) });
});

test("a request keeps nothing that is known only after the run", () => {
  expect(parseRequest({ ...RUN, usage: { cpuSeconds: 1 } })).toEqual({
    ok: true,
    value: { id: "1", task: "align", workflow: "default" },
  });
});

test("task keys keep any two names apart", () => {
  const type = { workflow: 'a","b', task: "c\u0000" };
  expect(taskTypeOf(taskKey(type))).toEqual(type);
  expect(taskKey({ workflow: "a/b", task: "c" })).not.toBe(taskKey({ workflow: "a", task: "b/c" }));
});
