import { eventSchema, type TaskEventInput } from "@runcast/contract";
import { expect, test } from "vitest";
import { type Limits, savingsOf } from "../src/savings/index.ts";

const at = (seconds: number) => new Date(1_750_000_000_000 + 1000 * seconds).toISOString();

/** Runs of 100 s and 100 bytes, one after the other, that ask for ten times both. */
const history = (count: number, change: (index: number) => Partial<TaskEventInput> = () => ({})) =>
  Array.from({ length: count }, (_, index) =>
    eventSchema.parse({
      id: String(index),
      task: "align",
      startedAt: at(1_000 * index),
      durationSeconds: 100,
      usage: { peakMemoryBytes: 100 },
      limits: { seconds: 1_000, memoryBytes: 1_000 },
      ...change(index),
    }),
  );

const advising = (advice: Record<string, Limits>) => (run: { id: string }) => advice[run.id];

test("a kill costs half a run of memory or the whole time limit, a retry doubles, and no advice keeps the own limit", () => {
  const advice = advising({ 1: { seconds: 30, memoryBytes: 30 }, 2: { seconds: 100, memoryBytes: null } });
  const { total } = savingsOf(history(3), advice, "start");
  expect(total.memoryBytes).toMatchObject({
    runs: 3,
    used: 30_000,
    own: { reserved: 300_000, killedRuns: 0 },
    runcast: {
      reserved: 100_000 + (30 + 60) * 50 + 120 * 100 + 100_000,
      limitedRuns: 1,
      reservedByOthers: 200_000,
      killedRuns: 1,
      retries: 2,
      lostSeconds: 100,
    },
  });
  expect(total.seconds).toMatchObject({
    used: 300,
    runcast: { reserved: 1_000 + (30 + 60 + 120) + 100, limitedRuns: 2, killedRuns: 1, retries: 2, lostSeconds: 90 },
  });
});

test("the rule of thumb knows only what had finished when it was asked", () => {
  const batch = history(7, (index) => ({ submittedAt: at(0), usage: { peakMemoryBytes: index === 6 ? 200 : 100 } }));
  const ruleAt = (askAt: "start" | "submission") =>
    savingsOf(batch, advising({}), askAt).total.memoryBytes!.ruleOfThumb;
  expect(ruleAt("start")).toMatchObject({ limitedRuns: 2, killedRuns: 1, reserved: 500_000 + 12_000 + 6_000 + 24_000 });
  expect(ruleAt("submission")).toMatchObject({ limitedRuns: 0, killedRuns: 0, reserved: 700_000 });
});

test("repeats, unknown use and recorded kills are in no account, and the task types add up to the total", () => {
  const changes: Partial<TaskEventInput>[] = [
    { status: "failed", endReason: "memory" },
    { usage: {} },
    { workflow: "other" },
    { limits: { memoryBytes: 50 } },
  ];
  const events = history(5, (index) => changes[index] ?? {});
  const { total, tasks, recordedKills, succeededRuns } = savingsOf([...events, ...events], advising({}), "start");
  expect({ succeededRuns, recordedKills }).toEqual({ succeededRuns: 4, recordedKills: { memoryBytes: 1, seconds: 0 } });
  expect(total).toMatchObject({
    memoryBytes: { runs: 3, own: { reserved: 210_000, killedRuns: 0 } },
    seconds: { runs: 3 },
  });
  expect(tasks.map(({ memoryBytes }) => memoryBytes!.own!.reserved)).toEqual([110_000, 100_000]);
});

test("a history with no limits compares the rule with us where both advise", () => {
  const advice = advising({ 4: { seconds: 110 }, 5: { seconds: 110 } });
  const { total } = savingsOf(
    history(7, () => ({ limits: undefined })),
    advice,
    "start",
  );
  expect(total.memoryBytes).toBeUndefined();
  expect(total.seconds).toMatchObject({
    runs: 1,
    own: undefined,
    ruleOfThumb: { reserved: 120 },
    runcast: { reserved: 110 },
  });
});

test("only tasks whose busiest runs leave half their cores idle are named", () => {
  const using = (task: string, cpus: number, coresOf: (index: number) => number) =>
    history(10, (index) => ({ id: task + index, task, inputs: { cpus }, usage: { cpuSeconds: 100 * coresOf(index) } }));
  const events = [
    ...using("serial", 8, () => 1.02),
    ...using("sometimes busy", 8, (index) => (index < 2 ? 7 : 1)),
    ...using("unmeasured", 8, () => 0),
    ...using("one core", 1, () => 0.1),
  ];
  expect(savingsOf(events, advising({}), "start").idleCores).toMatchObject([
    { task: "serial", runs: 10, requestedCores: 8, enoughCores: 1, spareCoreSeconds: 7_000 },
  ]);
});
