import fc from "fast-check";
import { expect, test } from "vitest";
import type { Sighting } from "../src/context/sightings.ts";
import { Timelines } from "../src/context/timelines.ts";
import { hashText } from "../src/hash.ts";

const TYPES = [0, 1, 2];
// These agree in their low bits, so they compete for one slot.
const SHARED_KEYS = [1, 2, 3, 4].map((high) => high * 2 ** 40);

const sighting = fc.record({
  atMs: fc.nat(8),
  type: fc.constantFrom(...TYPES),
  shared: fc.subarray(SHARED_KEYS),
  readBytes: fc.option(fc.nat(2), { nil: undefined }),
});
const step = fc.oneof({ weight: 9, arbitrary: sighting }, { weight: 1, arbitrary: fc.constantFrom(...TYPES) });

test("timelines answer as a plain list would, in any order of arrival, after forgetting and after a restore", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), fc.nat(9), (steps, beforeMs) => {
      const timelines = new Timelines();
      let list: Sighting[] = [];
      for (const [seconds, each] of steps.entries()) {
        if (typeof each === "number") {
          timelines.forget(each);
          list = list.filter(({ keys }) => keys[0] !== each);
        } else {
          const { atMs, type, shared, readBytes } = each;
          list.push({ atMs, task: `task-${type}`, seconds, readBytes, keys: [type, ...shared] });
          timelines.add(list.at(-1)!);
        }
      }
      expect([...timelines.sightings()]).toEqual(list);
      const restored = new Timelines();
      for (const each of timelines.sightings()) restored.restore(each);

      for (const key of [...TYPES, ...SHARED_KEYS]) {
        const expected = list
          .filter(({ keys, atMs }) => keys.includes(key) && atMs < beforeMs)
          .sort((a, b) => a.atMs - b.atMs)
          .slice(-3);
        for (const asked of [timelines, restored]) {
          expect(asked.latest(key, beforeMs, 3)).toEqual(
            expected.map(({ task, seconds, readBytes }) => ({ task, seconds, readBytes })),
          );
          expect(asked.durations(key, { sinceMs: 4, beforeMs }, 3)).toEqual(
            expected.filter(({ atMs }) => atMs >= 4).map(({ seconds }) => seconds),
          );
        }
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("context is bounded and expires, but a busy task type does not push out a rare one", () => {
  const timelines = new Timelines();
  const [ancient, rare, busy] = TYPES as [number, number, number];
  const idOf = (atMs: number) => hashText(String(atMs));
  timelines.add({ atMs: -500 * 86_400_000, task: "ancient", seconds: 1, keys: [ancient] });
  timelines.add({ atMs: 0, task: "rare", seconds: 1, keys: [rare] });
  for (let atMs = 1; atMs < 160_000; atMs++)
    timelines.add({ atMs, task: "busy", seconds: atMs, keys: [busy, idOf(atMs)] });
  expect(timelines.size).toBeLessThan(126_000);
  expect(timelines.latest(rare, Infinity, 5)).toHaveLength(1);
  expect(timelines.latest(ancient, Infinity, 5)).toEqual([]);
  expect(timelines.latest(busy, 150_000, 1)).toMatchObject([{ seconds: 149_999 }]);
  expect(timelines.latest(idOf(70_000), Infinity, 5)).toMatchObject([{ seconds: 70_000 }]);
  expect(timelines.latest(idOf(40_000), Infinity, 5)).toEqual([]);
});
