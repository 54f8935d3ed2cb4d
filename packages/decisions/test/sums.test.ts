import { parseEvent, type TaskEvent } from "@runcast/contract";
import { expect, test } from "vitest";
import { addSums, decisionOf, noSums, savingsSummary, sumsAsNumbers, sumsFromNumbers, sumsOf } from "../src/index.ts";

const OWN = { seconds: 1_000, memoryBytes: 50 };
const CUT = { seconds: 200, memoryBytes: 10 };
const APPLIED = { ownLimits: OWN, limits: CUT, advice: { ...CUT, mode: "on" } };
const LOGGED = { limits: OWN, advice: { ...CUT, mode: "log-only" } };
const OUT_OF_MEMORY = { status: "failed", endReason: "memory" };

function event(fields: object): TaskEvent {
  const run = { id: "1", task: "align", durationSeconds: 100, inputs: { cpus: 4 }, usage: { peakMemoryBytes: 8 } };
  return parseEvent({ ...run, ...fields }).value;
}

test("a fivefold cut is 80% less, with or without the advice in the event", () => {
  const sums = sumsOf(event(APPLIED));
  expect(sums.made).toMatchObject({
    ownByteSeconds: 5_000,
    advisedByteSeconds: 1_000,
    ownSeconds: 1_000,
    advisedSeconds: 200,
  });
  expect(sums.wouldHave).toEqual(noSums().wouldHave);
  expect(savingsSummary(sums)).toMatch(/80% less memory .* and 80% less time\. It killed none\.$/);
  expect(sumsOf(event({ ...APPLIED, advice: undefined }))).toEqual(sums);
});

test("what a task ran under counts, where an engine did not apply all of the advice", () => {
  expect(sumsOf(event({ ...APPLIED, limits: OWN })).made).toMatchObject({ changed: 0, advisedByteSeconds: 5_000 });
});

test("a kill and its retry cost more than no advice would have", () => {
  const killed = sumsOf(event({ ...APPLIED, ...OUT_OF_MEMORY, durationSeconds: 50 }));
  const { made } = addSums(killed, sumsOf(event({ ...APPLIED, limits: OWN })));
  expect(made).toMatchObject({ ownByteSeconds: 5_000, advisedByteSeconds: 5_500, kills: 1, lostCoreSeconds: 200 });
});

test.each([
  ["at its own limit", { ...OUT_OF_MEMORY, limits: { ...CUT, memoryBytes: 50 } }, false],
  ["at a raised limit", { ...OUT_OF_MEMORY, limits: { ...CUT, memoryBytes: 80 } }, false],
  [
    "at a limit that was declined",
    { ...OUT_OF_MEMORY, ownLimits: {}, advice: { memoryBytes: null, mode: "on" } },
    false,
  ],
  ["at a limit where it had none", { ...OUT_OF_MEMORY, ownLimits: {} }, true],
  ["by a lowered time limit", { status: "cancelled", endReason: "timeout" }, true],
  ["by preemption", { status: "failed", endReason: "preempted" }, false],
  ["while advice was off", { ...OUT_OF_MEMORY, limits: OWN, advice: { mode: "off" } }, false],
])("an attempt that is killed %s", (_how, fields, isOurs) => {
  expect(decisionOf(event({ ...APPLIED, ...fields }), 0).killedByAdvice).toBe(isOurs);
  expect(sumsOf(event({ ...APPLIED, ...fields })).made.kills).toBe(Number(isOurs));
});

test("in log-only mode, a kill that would have happened is charged its retry", () => {
  const { made, wouldHave } = sumsOf(event({ ...LOGGED, usage: { peakMemoryBytes: 11 } }));
  expect(made).toEqual(noSums().made);
  expect(wouldHave).toMatchObject({ ownByteSeconds: 5_000, advisedByteSeconds: 5_500, kills: 1, lostSeconds: 50 });
  expect(sumsOf(event({ ...LOGGED, durationSeconds: 900 })).wouldHave).toMatchObject({
    advisedSeconds: 1_200,
    lostSeconds: 200,
  });
});

test("a task without a limit of its own, or that never ran, saves nothing", () => {
  const nothing = { attempts: 1, ownByteSeconds: 0, advisedByteSeconds: 0, ownSeconds: 0, advisedSeconds: 0 };
  expect(sumsOf(event({ ...APPLIED, ownLimits: undefined })).made).toMatchObject(nothing);
  expect(sumsOf(event({ ...APPLIED, status: "cancelled", durationSeconds: undefined })).made).toMatchObject(nothing);
});

test("memory is counted on every node, and cores only where their use was measured", () => {
  const sums = sumsOf(
    event({ ...APPLIED, memoryScope: "node", inputs: { cpus: 4, nodes: 2 }, usage: { cpuSeconds: 150 } }),
  );
  expect(sums).toMatchObject({ made: { ownByteSeconds: 10_000 }, coreSeconds: 400, idleCoreSeconds: 250 });
  expect(sumsOf(event(APPLIED))).toMatchObject({ coreSeconds: 0, idleCoreSeconds: 0 });
  expect(sumsFromNumbers(sumsAsNumbers(sums))).toEqual(sums);
});
