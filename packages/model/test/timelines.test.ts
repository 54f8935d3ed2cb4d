import fc from "fast-check";
import { expect, test } from "vitest";
import { AT } from "../src/context/finished-runs.ts";
import { Timelines } from "../src/context/timelines.ts";
import { hashText } from "../src/numbers/hash.ts";

const DAY_MS = 86_400_000;
const TYPES = [0, 1, 2];
// These agree in their low bits, so they compete for one slot.
const SHARED_KEYS = [1, 2, 3, 4].map((high) => high * 2 ** 40);

const saved = (atMs, seconds, keys) => ["task", [atMs, seconds, 0, 0, 0, 0, 0], keys];
const secondsOn = (timelines, key, beforeMs, count) =>
  timelines.latest(key, beforeMs, count).map((run) => timelines.runs.field(run, AT.seconds));

const run = fc.record({ atMs: fc.nat(8), type: fc.constantFrom(...TYPES), shared: fc.subarray(SHARED_KEYS) });
const step = fc.oneof({ weight: 9, arbitrary: run }, { weight: 1, arbitrary: fc.constantFrom(...TYPES) });

test("timelines answer as a plain list would, in any order of arrival, after forgetting and after a restore", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), fc.nat(9), (steps, beforeMs) => {
      const timelines = new Timelines();
      let list = [];
      for (const [seconds, each] of steps.entries()) {
        if (typeof each === "number") {
          timelines.forget(each);
          list = list.filter(({ keys }) => keys[0] !== each);
        } else {
          list.push({ atMs: each.atMs, seconds, keys: [each.type, ...each.shared] });
          timelines.add(saved(each.atMs, seconds, list.at(-1).keys));
        }
      }
      const restored = new Timelines();
      for (const each of timelines.saved()) restored.add(each);

      for (const key of [...TYPES, ...SHARED_KEYS]) {
        const expected = list
          .filter(({ keys, atMs }) => keys.includes(key) && atMs < beforeMs)
          .sort((a, b) => a.atMs - b.atMs)
          .slice(-3)
          .map(({ seconds }) => seconds);
        for (const asked of [timelines, restored]) expect(secondsOn(asked, key, beforeMs, 3)).toEqual(expected);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("context is bounded and expires, but a busy task type does not push out a rare one", () => {
  const timelines = new Timelines();
  const [ancient, rare, busy] = TYPES;
  const idOf = (atMs: number) => hashText(String(atMs));
  timelines.add(saved(-500 * DAY_MS, 1, [ancient]));
  timelines.add(saved(0, 1, [rare]));
  for (let atMs = 1; atMs < 160_000; atMs++) timelines.add(saved(atMs, atMs, [busy, idOf(atMs)]));
  expect(timelines.runs.size).toBeLessThan(126_000);
  expect(secondsOn(timelines, rare, Infinity, 5)).toEqual([1]);
  expect(secondsOn(timelines, ancient, Infinity, 5)).toEqual([]);
  expect(secondsOn(timelines, busy, 150_000, 1)).toEqual([149_999]);
  expect(secondsOn(timelines, idOf(70_000), Infinity, 5)).toEqual([70_000]);
  expect(secondsOn(timelines, idOf(20_000), Infinity, 5)).toEqual([]);
});
