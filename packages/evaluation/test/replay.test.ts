import type { Prediction, TaskEvent } from "@runcast/contract";
import { modelSettingsSchema, statedSpan } from "@runcast/model";
import { expect, test } from "vitest";
import { noise, pipeline, sized, stream, table, timeAt } from "../../model/test/histories.ts";
import { LiveLoop, type ReplayOptions, replay } from "../src/index.ts";

function predictionsOf(events: TaskEvent[], options?: ReplayOptions) {
  const predictions = new Map<string | undefined, Prediction>();
  replay(events, { ...options, onPrediction: (prediction) => predictions.set(prediction.id, prediction) });
  return predictions;
}

test("changing the future leaves past predictions unmoved", () => {
  // Runs overlap, so that some are still going at the cut.
  const events = pipeline(60, 1).map((event) => ({ ...event, durationSeconds: event.durationSeconds! * 60 }));
  const cutMs = Date.parse(timeAt(30));
  const changed = events.map((event) =>
    statedSpan(event)!.finishedAtMs > cutMs
      ? { ...event, durationSeconds: event.durationSeconds * 7, usage: { writeBytes: 1 } }
      : event,
  );
  const [before, after] = [predictionsOf(events), predictionsOf(changed)];
  const past = events.filter((event) => statedSpan(event)!.startedAtMs <= cutMs);
  expect(past.some((event) => statedSpan(event)!.finishedAtMs > cutMs)).toBe(true);
  for (const { id } of past) expect(after.get(id)).toEqual(before.get(id));
  expect(after.get(events.at(-1)!.id)).not.toEqual(before.get(events.at(-1)!.id));
});

test("a run that ends at the instant another starts is not yet known to it", () => {
  const events = stream(2, 1, () => ({ durationSeconds: 3600 }));
  expect([...predictionsOf(events).values()].map(({ basis }) => basis)).toEqual(["none", "none"]);
});

test("the order of a file with timestamps does not matter", () => {
  const events = pipeline(20, 2);
  expect(replay(events.toReversed()).overall).toEqual(replay(events).overall);
});

test("events without timestamps are taken in file order, and counted", () => {
  const events = table(8, 1, (_, index) => ({ durationSeconds: 10 + index }));
  expect([...predictionsOf(events).values()].map(({ samples }) => samples)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  // The three scored runs are 15, 16 and 17 s: each misses the last run by 1, and they spread by 2 in all.
  expect(replay(events)).toMatchObject({ untimedEvents: 8, overall: { scoredRuns: 3, rae: { lastRun: 1.5 } } });
});

test("upstream context beats every baseline, and early answers stay calibrated without it", () => {
  const events = pipeline(250, 3);
  const scoreOf = (options: ReplayOptions) => replay(events, options).tasks.find(({ task }) => task === "align")!;
  const [atStart, atSubmission] = [scoreOf({}), scoreOf({ askAt: "submission" })];
  expect(atStart.rae.runcast).toBeLessThan(
    Math.min(atStart.rae.lastRun!, atStart.rae.meanOf10!, atStart.rae.twoStage!) / 5,
  );
  expect(atSubmission.rae.runcast).toBeGreaterThan(0.8);
  for (const { coverage } of [atStart, atSubmission]) {
    expect(coverage).toBeGreaterThan(0.84);
    expect(coverage).toBeLessThan(0.97);
  }
});

test("a slow host is learned, and answers without a host allow for it", () => {
  const events = stream(300, 4, (random) => {
    const host = Math.floor(random() * 4);
    return { machine: { host: `node-${host}` }, durationSeconds: 100 * (host === 0 ? 2 : 1) * noise(random, 0.05) };
  });
  expect(replay(events).overall.rae.runcast).toBeLessThan(0.35);
  expect(replay(events, { askAt: "submission" }).overall.coverage).toBeGreaterThan(0.8);
});

test("a few runs on a new machine type correct a task type that never ran there", () => {
  const loop = new LiveLoop(modelSettingsSchema.parse({}));
  const events = stream(86, 5, (random, index) => {
    const isNew = index >= 80;
    return {
      ...sized(random, { factor: isNew ? 2 : 1 }),
      task: isNew || index % 2 ? "sort" : "align",
      machine: { type: isNew ? "new" : "old" },
    };
  });
  for (const event of events) loop.learn(event, statedSpan(event)!.finishedAtMs);
  const secondsOn = (type: string) =>
    loop.engine.forecast({ workflow: "default", task: "align", inputs: { bytes: 4e7 }, machine: { type } }).prediction
      .seconds!;
  expect(secondsOn("new") / secondsOn("old")).toBeGreaterThan(1.7);
  expect(secondsOn("new") / secondsOn("old")).toBeLessThan(2.3);
});

test("a model serves only once its training has had its time", () => {
  const events = stream(12, 1, (random) => sized(random));
  const firstModel = (trainingSeconds) =>
    [...predictionsOf(events, { trainingSeconds }).values()].findIndex(({ basis }) => basis === "model");
  expect([firstModel(0), firstModel(2.5 * 3600)]).toEqual([5, 7]);
});

test("where a simple rule does better than the model, Runcast does about as well as that rule", () => {
  let level = 100;
  const events = stream(400, 1, (random) => ({
    durationSeconds: (level *= noise(random, 0.08)) * noise(random, 0.02),
  }));
  const { rae } = replay(events).overall;
  expect(rae.runcast).toBeLessThan(1.15 * rae.lastRun);
});

test("a batch log's jobs are scored beside the user's last two and their own limit", () => {
  const events = stream(200, 1, (random, index) => ({
    task: `job-${index}`,
    inputs: { user: `user-${index % 2}` },
    limits: { seconds: 3000 },
    durationSeconds: (index % 2 ? 30 : 300) * noise(random, 0.4),
  }));
  const { answered, errorFactor } = replay(events).jobs;
  expect(answered).toBe(1);
  expect(errorFactor.runcast).toBeLessThan(errorFactor.usersLastTwo);
  expect(errorFactor.ownLimit).toBeCloseTo(Math.sqrt(10 * 100), -1);
});

test("tasks still running correct the bias of a batch whose short tasks finish first", () => {
  const events = stream(70, 6, (random, index) => ({
    startedAt: timeAt(index < 50 ? 0 : 0.15),
    durationSeconds: 1000 * noise(random, 0.7),
  }));
  const lateAnswer = (startEvents: boolean) => predictionsOf(events, { startEvents }).get(events.at(-1)!.id)!.seconds!;
  expect(lateAnswer(false)).toBeLessThan(540);
  expect(lateAnswer(true)).toBeGreaterThan(1.3 * lateAnswer(false));
});
