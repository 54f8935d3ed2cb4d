import { type TaskEvent, taskKey } from "@runcast/contract";
import type { Random } from "@runcast/learners";
import { median, modelSettingsSchema, statedSpan, sum } from "@runcast/model";
import { describe, expect, test } from "vitest";
import { noise, sized, stream, table, timeAt, trueSeconds } from "../../model/test/histories.ts";
import { LiveLoop, replay } from "../src/index.ts";

const SEEDS = Array.from({ length: 20 }, (_, seed) => seed + 1);
const TYPE = { workflow: "default", task: "align" };
const PROBE = { ...TYPE, inputs: { bytes: 4e7 } };

/** For each run: whether it raised an alarm, and what was predicted for a fixed input once it was learned. */
function follow(events: TaskEvent[], loop = new LiveLoop(modelSettingsSchema.parse({}))) {
  return events.map((event) => {
    const alarms = loop.trainings.drift;
    loop.learn(event, Math.max(statedSpan(event)!.finishedAtMs, Date.parse(timeAt(0))));
    return { isAlarm: loop.trainings.drift > alarms, ...loop.engine.forecast(PROBE).prediction.quantiles! };
  });
}

describe("false alarms, in 20 histories of 200 runs", () => {
  test.each<[string, number, (random: Random) => object]>([
    ["steady", 0, (random) => sized(random, { deviation: 0.1 })],
    ["nearly constant", 0, (random) => ({ durationSeconds: 60 * noise(random, 0.01) })],
    ["short, timed in whole seconds", 0, (random) => ({ durationSeconds: Math.floor(0.3 + random()) })],
    ["noisy, with outliers", 2, (random) => sized(random, { deviation: 0.4, factor: random() < 0.02 ? 100 : 1 })],
  ])("%s: at most %i", (_, allowed, make) => {
    const alarms = SEEDS.map((seed) => follow(stream(200, seed, make)).filter(({ isAlarm }) => isAlarm).length);
    expect(sum(alarms)).toBeLessThanOrEqual(allowed);
  });
});

describe("delay", () => {
  test.each([3, 1 / 3])("a sudden change by %f is flagged within 12 runs, and learned within 20", (factor) => {
    const delays = SEEDS.map((seed) => {
      const onset = 60 + 3 * seed;
      const steps = follow(
        stream(onset + 40, seed, (random, index) => sized(random, { factor: index < onset ? 1 : factor })),
      );
      for (const { p50 } of steps.slice(onset + 20))
        expect(Math.abs(p50 / (factor * trueSeconds(4e7)) - 1)).toBeLessThan(0.15);
      const delay = steps.findIndex(({ isAlarm }) => isAlarm) + 1 - onset;
      expect(delay).toBeGreaterThan(0);
      const width = ({ p05, p95 }: { p05: number; p95: number }) => p95 / p05;
      expect(width(steps[onset + delay]!)).toBeGreaterThan(width(steps[onset - 1]!));
      return delay;
    });
    expect(Math.max(...delays)).toBeLessThanOrEqual(12);
    expect(median(delays)).toBeLessThanOrEqual(5);
  });

  test("a task that slows by 1.5% a run is flagged within 40 runs, and followed within 25%", () => {
    const factorAt = (index: number) => 1.015 ** Math.max(0, index - 150);
    for (const seed of SEEDS) {
      const steps = follow(stream(220, seed, (random, index) => sized(random, { factor: factorAt(index) })));
      const delay = steps.findIndex(({ isAlarm }) => isAlarm) - 150;
      expect(delay).toBeGreaterThan(0);
      expect(delay).toBeLessThanOrEqual(40);
      const errors = steps.slice(190).map(({ p50 }, at) => Math.abs(p50 / (factorAt(190 + at) * trueSeconds(4e7)) - 1));
      expect(median(errors)).toBeLessThan(0.25);
    }
  });
});

test("a change of shape, not just of level, is learned within 40 runs", () => {
  const reshaped = (random: Random) => {
    const { inputs } = sized(random);
    return { inputs, durationSeconds: (8e9 / inputs.bytes) * noise(random, 0.05) };
  };
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  follow(
    stream(240, 1, (random, index) => (index < 200 ? sized(random) : reshaped(random))),
    loop,
  );
  for (const bytes of [1.5e7, 4e7, 8e7])
    expect(
      Math.abs(loop.engine.forecast({ ...TYPE, inputs: { bytes } }).prediction.seconds! / (8e9 / bytes) - 1),
    ).toBeLessThan(0.15);
});

test("a backfill of old, slower runs raises no drift and moves no prediction far", () => {
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  follow(
    stream(60, 1, (random) => sized(random)),
    loop,
  );
  const before = loop.engine.knowledge.task(taskKey(TYPE))!.rollingRae;
  const steps = follow(
    stream(200, 2, (random, index) => ({ ...sized(random, { factor: 3 }), startedAt: timeAt(index - 9000) })),
    loop,
  );
  expect(loop.trainings.drift).toBe(0);
  expect(loop.engine.knowledge.task(taskKey(TYPE))).toMatchObject({
    rollingRae: expect.closeTo(before, 1),
    samples: 260,
    drifting: false,
  });
  for (const { p50 } of steps) expect(Math.abs(p50 / trueSeconds(4e7) - 1)).toBeLessThan(0.15);
});

test("rolling RAE is absent, not infinite, for a constant task", () => {
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  follow(
    stream(50, 1, () => ({ durationSeconds: 0.1 })),
    loop,
  );
  expect(loop.engine.knowledge.task(taskKey(TYPE))).toMatchObject({ rollingRae: undefined, drifting: false });
});

test("a drift is reported once, and lapses when the task recovers or falls silent", () => {
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  const isDrifting = (hours: number) => loop.engine.knowledge.task(taskKey(TYPE), Date.parse(timeAt(hours)))!.drifting;
  const states = stream(160, 3, (random, index) => sized(random, { factor: index < 80 ? 1 : 3 })).map((event, hour) => {
    follow([event], loop);
    expect(isDrifting(hour + 48)).toBe(false);
    return Number(isDrifting(hour));
  });
  expect(states.join("")).toMatch(/^0{80,}1+0+$/);
});

test("hung jobs that end together, long after later ones ran as usual, raise no drift", () => {
  const hung = stream(8, 2, (random) => ({ ...sized(random), durationSeconds: 150 * 3600 }));
  const usual = stream(200, 1, (random) => sized(random));
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  const steps = follow([...usual.slice(0, 150), ...hung, ...usual.slice(158)], loop);
  expect(loop.trainings.drift).toBe(0);
  for (const { p50 } of steps.slice(100)) expect(Math.abs(p50 / trueSeconds(4e7) - 1)).toBeLessThan(0.15);
});

test.each([true, false])("batches that end in order of duration are no drift, with start events %s", (startEvents) => {
  const events = stream(600, 1, (random, index) => ({
    startedAt: timeAt(24 * Math.floor(index / 150)),
    durationSeconds: 1000 * noise(random, 0.5),
  }));
  const medians = new Map<string | undefined, number | null>();
  const { trainings } = replay(events, { startEvents, onPrediction: ({ id, seconds }) => medians.set(id, seconds) });
  expect(trainings.drift).toBeLessThanOrEqual(1);
  for (const row of [300, 450])
    expect(Math.abs(medians.get(events[row]!.id)! / 1000 - 1)).toBeLessThan(startEvents ? 0.2 : 0.3);
});

test.each([
  ["that overlap", (index: number) => ({ startedAt: timeAt(index / 3600) })],
  ["reported as they end, moments apart", (index: number) => ({ finishedAt: timeAt(index / 360_000) })],
])("a slowdown is flagged and learned in runs %s", (_, timeOf) => {
  const events = table(190, 1, (random, index) => ({
    ...sized(random, { factor: index < 150 ? 1 : 3 }),
    ...timeOf(index),
  }));
  const steps = follow(events.sort((a, b) => statedSpan(a)!.finishedAtMs - statedSpan(b)!.finishedAtMs));
  expect(steps.some(({ isAlarm }) => isAlarm)).toBe(true);
  expect(Math.abs(steps.at(-1)!.p50 / (3 * trueSeconds(4e7)) - 1)).toBeLessThan(0.15);
});
