// Advice is followed, so a run that needs more is killed, and Runcast never sees what it would have used.
import { sum } from "@runcast/model";
import { describe, expect, test } from "vitest";
import { adviser, HOUR, OWN, times } from "./adviser.ts";
import { GIB } from "./support.ts";

/** The shares leave out the first batch, which has nothing to go by. */
function closedLoop(seed, count, jobOf, { batch = 1, ...wishes } = {}) {
  const { follow, noise, random } = adviser([], seed);
  const batchAt = (first) => times(batch, (at) => jobOf({ index: first + at, noise, random }));
  const outcomes = times(count / batch, (at) => follow(batchAt(at * batch), wishes))
    .slice(1)
    .flat();
  const attempts = outcomes.flatMap((outcome) => outcome.attempts);
  const succeeded = attempts.filter(({ endReason }) => !endReason);
  return {
    killed: outcomes.filter(({ attempts: [first] }) => first.endReason).length / outcomes.length,
    time: sum(succeeded.map((run) => run.durationSeconds)) / sum(attempts.map((run) => run.limits.seconds)),
    memory:
      sum(succeeded.map((run) => run.usage.peakMemoryBytes * run.durationSeconds)) /
      sum(attempts.map((run) => run.limits.memoryBytes * run.durationSeconds)),
    limitsOf: (resource) => outcomes.map(({ first }) => first[resource]),
  };
}

const steady = ({ noise }) => ({ needs: { seconds: 1000 * noise(0.3), memoryBytes: 4 * GIB * noise(0.15) } });
const cached = ({ noise, random }) => ({
  needs: { seconds: 600 * noise(0.2), memoryBytes: (random() < 0.05 ? 40 : 1) * GIB * noise(0.05) },
});

describe.each([1, 2, 3])("seed %i", (seed) => {
  test("a steady task is killed as seldom as stated, uses most of its memory, and seldom gets a new limit", () => {
    const { killed, time, memory, limitsOf } = closedLoop(seed, 600, steady, { batch: 20 });
    expect(killed).toBeLessThan(0.015);
    expect(memory).toBeGreaterThan(0.5);
    expect(time).toBeGreaterThan(0.15);
    for (const resource of ["seconds", "memoryBytes"]) expect(new Set(limitsOf(resource)).size).toBeLessThan(10);
  });

  test("limits follow the input's size", () => {
    const sized = ({ noise }) => {
      const size = noise(0.7);
      const needs = { seconds: 1000 * size * noise(0.1), memoryBytes: 2 * GIB * size * noise(0.05) };
      return { inputs: { bytes: 1e9 * size }, needs };
    };
    const { killed, time, memory } = closedLoop(seed, 500, sized, { limits: undefined });
    expect(killed).toBeLessThan(0.015);
    expect(memory).toBeGreaterThan(0.6);
    expect(time).toBeGreaterThan(0.3);
  });

  test.each([true, false])(
    "a task that comes to need three times as much costs a few kills, with retries %s",
    (retries) => {
      const drifting = (draw) => {
        const [{ seconds, memoryBytes }, factor] = [steady(draw).needs, draw.index < 300 ? 1 : 3];
        return { needs: { seconds: factor * seconds, memoryBytes: factor * memoryBytes } };
      };
      const { killed, memory } = closedLoop(seed, 700, drifting, { retries });
      expect(killed).toBeLessThan(0.02);
      expect(memory).toBeGreaterThan(0.35);
    },
  );

  test("cache misses that cost 40 times the memory are allowed for, and no limit is far above them", () => {
    const { killed, limitsOf } = closedLoop(seed, 500, cached, { limits: undefined });
    expect(killed).toBeLessThan(0.012);
    expect(Math.max(...limitsOf("memoryBytes"))).toBeLessThanOrEqual(OWN.memoryBytes);
    expect(limitsOf("memoryBytes").at(-1)).toBeLessThan(1.3 * 40 * GIB);
  });

  test("for least waste they are left to the retries", () => {
    const { killed, memory } = closedLoop(seed, 500, cached, { goal: "least-waste" });
    expect(killed).toBeLessThan(0.08);
    expect(memory).toBeGreaterThan(0.45);
  });

  test.each([OWN, undefined])(
    "a job that hangs one run in ten keeps a bounded limit, with the own limits %j",
    (limits) => {
      const hanging = ({ noise, random }) => ({
        needs: { seconds: random() < 0.1 ? 1e9 : 600 * noise(0.1), memoryBytes: GIB },
      });
      const seconds = closedLoop(seed, 300, hanging, { retries: false, limits }).limitsOf("seconds");
      expect(Math.max(...seconds)).toBeLessThanOrEqual(limits ? 3 * OWN.seconds : OWN.seconds);
      if (!limits) expect(seconds.filter((limit) => limit <= HOUR).length).toBeGreaterThan(0.85 * seconds.length);
    },
  );

  test.each([
    ["a heap", 0.8, {}],
    ["the page cache", 1, {}],
    ["the page cache, where the request has no own limits", 1, { limits: undefined, engine: "snakemake" }],
  ])("%s that fills whatever it is given never raises the limit", (_, fills, wishes) => {
    const filling = ({ noise }) => ({
      inputs: { bytes: 1e9 * noise(0.3) },
      needs: { seconds: 600, memoryBytes: 2 * GIB },
      fills: fills * noise(0.01),
    });
    const limits = closedLoop(seed, 400, filling, { batch: 10, ...wishes }).limitsOf("memoryBytes");
    expect(Math.max(...limits)).toBeLessThanOrEqual(OWN.memoryBytes);
  });
});
