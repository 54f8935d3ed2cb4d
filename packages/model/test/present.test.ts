// How a model is kept true to the present: on a workflow run unlike the last, with a slow trainer, and after a drift.
import { eventSchema, requestSchema, taskKey } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { describe, expect, test } from "vitest";
import { DEFAULT_SETTINGS, Engine, Predictor } from "../src/index.ts";
import { factorOff, noise, sized, stream, streamed, table, timeAt } from "./histories.ts";

const KEY = taskKey({ workflow: "default", task: "align" });
const request = (fields = {}) => requestSchema.parse({ task: "align", ...fields });
const width = ({ quantiles }) => quantiles.p95 / quantiles.p05;

test("on a workflow run unlike earlier ones, the interval is wide until its own tasks have outweighed them", () => {
  const runOf = (day, task, count, factor) =>
    table(count, day, (random, index) => ({
      task,
      run: `day-${day}`,
      startedAt: timeAt(24 * day + (task === "trim" ? 0 : 10) + index / 2),
      durationSeconds: (task === "trim" ? 50 : 300 * factor) * noise(random, 0.05),
      usage: { peakMemoryBytes: 1e9 * factor },
    }));
  const engine = streamed([1, 2, 3].flatMap((day) => [...runOf(day, "trim", 12, 1), ...runOf(day, "align", 12, 1)]));
  const ask = () => engine.forecast(request({ run: "day-4" })).prediction;
  expect(width(ask())).toBeLessThan(1.5);
  streamed(runOf(4, "trim", 12, 4), undefined, engine);
  expect(width(ask())).toBeGreaterThan(5);
  streamed(runOf(4, "align", 3, 4), undefined, engine);
  expect(factorOff(ask().seconds, 1200)).toBeLessThan(1.15);
  expect(width(ask())).toBeLessThan(2);
});

test("with fewer cores than it has had, a task takes at least its CPU time over the cores", () => {
  const predictor = Predictor.fromHistory(
    stream(40, 1, (random) => ({
      inputs: { cpus: 16 },
      durationSeconds: 100 * noise(random, 0.05),
      usage: { cpuSeconds: 1400 },
    })),
  );
  const secondsOn = (cpus) => predictor.predict(request({ inputs: { cpus } })).seconds;
  expect(factorOff(secondsOn(2), 700)).toBeLessThan(1.02);
  expect(factorOff(secondsOn(15), 100)).toBeLessThan(1.05);
});

test("a queued piece of a scatter takes what that piece of other samples took", () => {
  const engine = new Engine(DEFAULT_SETTINGS);
  const random = seededRandom(1);
  const queue = (sample) =>
    Array.from({ length: 12 }, (_, piece) => {
      const spec = { id: `${sample}/${piece}`, task: "align", run: "r", subject: `S${sample}` };
      const submittedAt = timeAt(sample);
      engine.learn(eventSchema.parse({ ...spec, status: "queued", submittedAt }), Date.parse(submittedAt));
      return { ...spec, startedAt: timeAt(sample + 0.1), durationSeconds: (1200 / (piece + 1)) * noise(random, 0.05) };
    });
  for (let sample = 0; sample < 6; sample++)
    streamed(
      queue(sample)
        .reverse()
        .map((event) => eventSchema.parse(event)),
      undefined,
      engine,
    );
  const pieces = queue(6).map((spec) => engine.forecast(request(spec)).prediction.seconds);
  expect(factorOff(pieces[0], 1200)).toBeLessThan(1.15);
  expect(factorOff(pieces[11], 100)).toBeLessThan(1.15);
  expect(width(engine.forecast(request({ run: "r", subject: "S6" })).prediction)).toBeGreaterThan(5);
});

test("a first model that is still with the trainer is stood in for by a trend", () => {
  const engine = new Engine(DEFAULT_SETTINGS);
  for (const event of stream(12, 1, (random) => sized(random)))
    engine.learn(event, Date.parse(event.startedAt) + 200_000);
  const { seconds, basis, model } = engine.forecast(request({ inputs: { bytes: 9e7 } })).prediction;
  expect([basis, model]).toEqual(["history", undefined]);
  expect(factorOff(seconds, 95)).toBeLessThan(1.15);
});

test("the time left follows the history's two kinds of run, also as forward errors come in", () => {
  const runs = stream(300, 1, (random) => ({ durationSeconds: (random() < 0.7 ? 10 : 100) * noise(random, 0.05) }));
  expect(factorOff(streamed(runs).forecast(request({ elapsedSeconds: 30 })).prediction.seconds, 100)).toBeLessThan(1.1);
});

describe.each([1, 2, 3])("a drift (seed %i)", (seed) => {
  function statusesAfter(changed) {
    const runs = stream(160, seed, (random, index) => sized(random, index < 100 ? {} : changed));
    const engine = streamed(runs.slice(0, 100));
    return runs.slice(100).map((event) => streamed([event], undefined, engine).knowledge.task(KEY));
  }

  test("to a slower level says by how much, and is over once the error is back", () => {
    const statuses = statusesAfter({ factor: 3 });
    expect(statuses.filter(({ drifting }) => drifting).length).toBeLessThan(10);
    const { kind, factor, recoveredAtMs } = statuses.at(-1).drift;
    expect([kind, recoveredAtMs]).toEqual(["slower", expect.any(Number)]);
    expect(factorOff(factor, 3)).toBeLessThan(1.15);
  });

  test("to erratic times says so, and does not recover while they last", () => {
    expect(statusesAfter({ deviation: 0.7 }).at(-1)).toMatchObject({ drifting: true, drift: { kind: "erratic" } });
  });
});
