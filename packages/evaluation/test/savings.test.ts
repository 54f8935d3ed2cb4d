import { eventSchema, type TaskEventInput } from "@runcast/contract";
import { expect, test } from "vitest";
import { replayLimits } from "../src/savings/advice.ts";
import { type Limits, outlookOf, savingsOf } from "../src/savings/index.ts";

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

test("a kill costs half a run of memory or the whole time limit, its retry gets the own limit, and no advice keeps the own limit", () => {
  const advice = advising({ 1: { seconds: 30, memoryBytes: 30 }, 2: { seconds: 100, memoryBytes: null } });
  const { total } = savingsOf(history(3), advice, "start");
  expect(total.memoryBytes).toMatchObject({
    runs: 3,
    used: 30_000,
    own: { reserved: 300_000, killedRuns: 0 },
    runcast: {
      reserved: 100_000 + 30 * 50 + 100_000 + 100_000,
      limitedRuns: 1,
      reservedByOthers: 200_000,
      killedRuns: 1,
      retries: 1,
      lostSeconds: 50,
    },
  });
  expect(total.seconds).toMatchObject({
    used: 300,
    runcast: { reserved: 1_000 + (30 + 1_000) + 100, limitedRuns: 2, killedRuns: 1, retries: 1, lostSeconds: 30 },
  });
});

test("the rule of thumb knows only what had finished when it was asked", () => {
  const batch = history(7, (index) => ({ submittedAt: at(0), usage: { peakMemoryBytes: index === 6 ? 200 : 100 } }));
  const ruleAt = (askAt: "start" | "submission") =>
    savingsOf(batch, advising({}), askAt).total.memoryBytes!.ruleOfThumb;
  expect(ruleAt("start")).toMatchObject({
    limitedRuns: 2,
    killedRuns: 1,
    reserved: 500_000 + 12_000 + 6_000 + 100_000,
  });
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

test("only limits that Runcast chose count towards the risk, and a run counts once", () => {
  const advice = advising({
    0: { seconds: 1_000, memoryBytes: 1_000 },
    1: { seconds: 30, memoryBytes: 30 },
    2: { seconds: 200 },
  });
  expect(savingsOf(history(4), advice, "start")).toMatchObject({ changedRuns: 2, killedRuns: 1 });
});

test("a history that ran under advice is compared with its own limits, by user too", () => {
  const advised = history(4, (index) => ({
    ownLimits: { memoryBytes: 5_000 },
    inputs: { user: index < 3 ? "ada" : "bo", cpus: 4 },
    usage: { peakMemoryBytes: 100, cpuSeconds: 100 },
  }));
  expect(savingsOf(advised, advising({}), "start").users).toMatchObject([
    { user: "ada", memoryBytes: { own: { reserved: 1_500_000 } }, idleCoreSeconds: 900 },
    { user: "bo", memoryBytes: { own: { reserved: 500_000 } }, idleCoreSeconds: 300 },
  ]);
});

test("a first run, a run after it and resizing are counted apart", () => {
  const GIB = 2 ** 30;
  const queuedAtOnce = (run: string, from: number) =>
    history(10, (index) => ({
      id: `${run}${index}`,
      run,
      submittedAt: at(from),
      startedAt: at(from + 1_000 * index),
      inputs: { bytes: 1e9 },
      limits: { memoryBytes: 100 * GIB },
      usage: { peakMemoryBytes: GIB },
    }));
  const sharesOf = (events: ReturnType<typeof history>) => {
    const { outlook } = outlookOf(events, {}, { askAt: "start", ...replayLimits(events, "start", {}) });
    const shares = Object.entries(outlook).flatMap(([stage, { memoryBytes } = {}]) =>
      memoryBytes ? [[stage, Math.round((10 * memoryBytes.runcast.reserved) / memoryBytes.own.reserved) / 10]] : [],
    );
    return Object.fromEntries(shares);
  };
  expect(sharesOf(queuedAtOnce("a", 0))).toEqual({ firstRun: 1, repeatedRun: 0, atSubmission: 1, atStart: 0.1 });
  expect(sharesOf([...queuedAtOnce("b", 1e5), ...queuedAtOnce("a", 0)])).toEqual({
    firstRun: 1,
    laterRuns: 0,
    atSubmission: 0.5,
    atStart: 0.1,
  });
});
