import { expect, test } from "vitest";
import { chooseMachine } from "../src/index.ts";
import { GIB, oracleOf, runs } from "./support.ts";

const SECONDS = { slow: 3600, fast: 1200 };
const oracle = oracleOf(
  runs(300, ({ index, noise }) => {
    const type = index % 2 ? "slow" : "fast";
    return {
      machine: { type },
      durationSeconds: SECONDS[type] * noise(0.1),
      usage: { peakMemoryBytes: 4 * GIB * noise(0.05) },
    };
  }),
);
const slow = { machine: { type: "slow" }, pricePerHour: 1 };
const fast = { machine: { type: "fast" }, pricePerHour: 6 };
const choose = (fields) => chooseMachine({ task: "align", candidates: [fast, slow], ...fields }, oracle);

test("the cheapest wins, unless time is the goal", async () => {
  const { best, candidates } = await choose();
  expect(best).toBe("slow");
  expect(candidates.map(({ cost }) => cost)).toEqual([expect.closeTo(2, 0.7), expect.closeTo(1, 1)]);
  expect((await choose({ goal: "time" })).best).toBe("fast");
});

test("a deadline rules out what would meet it only half the time", async () => {
  const { best, confident, candidates } = await choose({ deadlineSeconds: 3600 });
  expect({ best, confident }).toEqual({ best: "fast", confident: true });
  expect(candidates[0].deadlineChance).toBeGreaterThan(0.99);
  expect(Math.abs(candidates[1].deadlineChance - 0.5)).toBeLessThan(0.15);
});

test("where none can meet the deadline, the nearest is named without confidence", async () => {
  expect(await choose({ deadlineSeconds: 1 })).toMatchObject({ best: "fast", confident: false });
});

test("start-up time and minimum billing count", async () => {
  const { candidates } = await choose({
    candidates: [
      { ...fast, startupSeconds: 600 },
      { ...slow, minimumBilledSeconds: 36_000 },
    ],
  });
  expect(Math.abs(candidates[0].seconds - 1800)).toBeLessThan(100);
  expect(candidates[1].cost).toBe(10);
});

test("a machine with too little memory is not chosen", async () => {
  const { best, candidates } = await choose({
    candidates: [fast, { ...slow, machine: { type: "slow", memoryBytes: 2 * GIB } }],
  });
  expect(best).toBe("fast");
  expect(candidates[1].memoryChance).toBeLessThan(0.01);
});

test("a machine never seen does not win on its price alone", async () => {
  const nano = { machine: { type: "nano" }, pricePerHour: 0.01 };
  expect(await choose({ candidates: [nano] })).toMatchObject({ best: "nano", confident: false });
  const { best, candidates } = await choose({ candidates: [nano, slow] });
  expect(best).toBe("slow");
  expect(candidates[0].warnings[0]).toMatch(/^unseen-machine/);
});

test("an unknown task has no best machine", async () => {
  expect(await choose({ task: "other" })).toMatchObject({
    best: null,
    candidates: [{ seconds: null }, { seconds: null }],
  });
});

test.for([
  [{ candidates: [] }, "candidates"],
  [{ candidates: [slow, slow] }, 'candidates.1.name: another candidate is also called "slow"'],
  [{ candidates: [{ machine: { type: "x" } }] }, "candidates.0.pricePerHour"],
  [{ deadline: 60 }, "deadline"],
])("%j is refused", async ([fields, message]) => {
  await expect(choose(fields)).rejects.toThrow(message);
});
