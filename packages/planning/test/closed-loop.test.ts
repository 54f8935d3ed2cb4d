// Advice is followed, so a run that needs more is killed, and Runcast never sees what it would have used.
import { eventSchema, limitsRequestSchema } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { DEFAULT_SETTINGS, Engine, train } from "@runcast/model";
import { describe, expect, test } from "vitest";
import { limitAdvice } from "../src/index.ts";
import { GIB } from "./support.ts";

const SEEDS = [1, 2, 3];
const HOUR = 3600;
const OWN = { seconds: 24 * HOUR, memoryBytes: 64 * GIB };

/** Runs tasks in batches. A killed attempt is retried under the ladder, and then under double its last limit. */
function closedLoop(seed, count, needOf, { batch = 1, retries = true, ...wishes } = {}) {
  const random = seededRandom(seed);
  const noise = (deviation) =>
    Math.exp(deviation * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  const engine = new Engine(DEFAULT_SETTINGS);
  const total = {
    killed: 0,
    advised: 0,
    longestLimit: 0,
    used: { seconds: 0, memoryBytes: 0 },
    reserved: { seconds: 0, memoryBytes: 0 },
  };
  let clockMs = Date.UTC(2026, 0, 1);
  for (let first = 0; first < count; first += batch) {
    const ends = Array.from({ length: batch }, (_, at) => first + at).flatMap((index) => {
      const { inputs, ...need } = needOf({ index, noise, random });
      const request = limitsRequestSchema.parse({ task: "align", inputs, limits: OWN, ...wishes });
      const advice = limitAdvice(request, engine.forecast(request));
      total.advised += Number(advice.seconds !== null);
      const attempts = [];
      for (let [rung, atMs] = [0, clockMs]; ; rung++) {
        const advised = [advice, ...(advice.retries ?? [])][rung];
        const limits = {
          seconds: advised?.seconds ?? OWN.seconds,
          memoryBytes: advised?.memoryBytes ?? OWN.memoryBytes,
        };
        const endReason =
          need.memoryBytes > limits.memoryBytes ? "memory" : need.seconds > limits.seconds ? "timeout" : undefined;
        const seconds = Math.min(limits.seconds, endReason === "memory" ? need.seconds / 2 : need.seconds);
        const ending = endReason ? { status: "failed", endReason } : { usage: { peakMemoryBytes: need.memoryBytes } };
        const times = { startedAt: new Date(atMs).toISOString(), durationSeconds: seconds };
        atMs += 1000 * seconds;
        attempts.push({
          atMs,
          event: eventSchema.parse({ id: `${index}/${rung}`, task: "align", inputs, limits, ...times, ...ending }),
        });
        if (advice.seconds !== null) {
          total.longestLimit = Math.max(total.longestLimit, limits.seconds);
          total.killed += Number(rung === 0 && endReason !== undefined);
          total.reserved.seconds += limits.seconds;
          total.reserved.memoryBytes += limits.memoryBytes * seconds;
          total.used.seconds += endReason ? 0 : seconds;
          total.used.memoryBytes += endReason ? 0 : need.memoryBytes * seconds;
        }
        if (!endReason || !retries) return attempts;
      }
    });
    for (const { event, atMs } of ends.sort((a, b) => a.atMs - b.atMs)) {
      for (const due of engine.learn(event, (clockMs = Math.ceil(atMs))))
        engine.publish(due.key, train(engine.jobFor(due)));
    }
    clockMs += 1000;
  }
  const usedShare = (resource) => total.used[resource] / total.reserved[resource];
  return {
    killed: total.killed / total.advised,
    time: usedShare("seconds"),
    memory: usedShare("memoryBytes"),
    longestLimit: total.longestLimit,
  };
}

const steady = ({ noise }) => ({ seconds: 1000 * noise(0.3), memoryBytes: 4 * GIB * noise(0.15) });
const cached = ({ noise, random }) => ({
  seconds: 600 * noise(0.2),
  memoryBytes: (random() < 0.05 ? 40 : 1) * GIB * noise(0.05),
});

describe.each(SEEDS)("seed %i", (seed) => {
  test("a steady task is killed as seldom as stated, and uses most of its memory", () => {
    const { killed, time, memory } = closedLoop(seed, 600, steady, { batch: 20 });
    expect(killed).toBeLessThan(0.015);
    expect(memory).toBeGreaterThan(0.5);
    expect(time).toBeGreaterThan(0.1);
  });

  test("limits follow the input's size", () => {
    const { killed, time, memory } = closedLoop(seed, 500, ({ noise }) => {
      const size = noise(0.7);
      return {
        inputs: { bytes: 1e9 * size },
        seconds: 1000 * size * noise(0.1),
        memoryBytes: 2 * GIB * size * noise(0.05),
      };
    });
    expect(killed).toBeLessThan(0.015);
    expect(memory).toBeGreaterThan(0.65);
    expect(time).toBeGreaterThan(0.3);
  });

  test.each([true, false])(
    "a task that comes to need three times as much costs a few kills, with retries %s",
    (retries) => {
      const drifting = (draw) => {
        const [{ seconds, memoryBytes }, factor] = [steady(draw), draw.index < 300 ? 1 : 3];
        return { seconds: factor * seconds, memoryBytes: factor * memoryBytes };
      };
      const { killed, memory } = closedLoop(seed, 700, drifting, { retries });
      expect(killed).toBeLessThan(0.02);
      expect(memory).toBeGreaterThan(0.35);
    },
  );

  test("cache misses that cost 40 times the memory are allowed for, once one has been seen", () => {
    const { killed, memory } = closedLoop(seed, 500, cached);
    expect(killed).toBeLessThan(0.012);
    expect(memory).toBeGreaterThan(0.03);
  });

  test("for least waste they are left to the retries", () => {
    const { killed, memory } = closedLoop(seed, 500, cached, { goal: "least-waste" });
    expect(killed).toBeLessThan(0.08);
    expect(memory).toBeGreaterThan(0.45);
  });

  test("a job that hangs one run in ten keeps a bounded limit", () => {
    const hanging = ({ noise, random }) => ({ seconds: random() < 0.1 ? 1e9 : 600 * noise(0.1), memoryBytes: GIB });
    expect(closedLoop(seed, 300, hanging, { retries: false, limits: undefined }).time).toBeGreaterThan(0.1);
  });
});
