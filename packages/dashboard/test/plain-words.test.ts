import { expect, test } from "vitest";
import { accuracyText, healthOf, remarkOn } from "../src/index.ts";

const scored = (errorShare: number, lastRunErrorShare: number, runs = 20) => ({
  accuracy: { runs, errorShare, lastRunErrorShare },
});

test("accuracy is that of the median task type, and a loss is counted", () => {
  const tasks = [scored(0.04, 0.3), scored(0.1, 0.105), scored(9, 0.5), scored(0, 1, 4), {}];
  expect(accuracyText(tasks)).toBe(
    "For the median task type, over its latest runs, predictions are off by 10% of the duration. “Same as last time” would be off by 30%. Of 3 task types, Runcast is better for 1, about as good for 1 and worse for 1.",
  );
  expect(accuracyText(tasks.slice(3))).toMatch(/^Too early/);
});

test.each([
  [{ runs: 50, timeouts: 40, memory: 0 }, "killed", "of the latest 50, 40 timed out"],
  [{ runs: 20, timeouts: 1, memory: 2 }, "killed", "of the latest 20, 1 timed out and 2 ran out of memory"],
  [{ runs: 50, timeouts: 2, memory: 2 }, "steady", undefined],
  [{ runs: 5, timeouts: 1, memory: 0 }, "steady", undefined],
])("with the kills %j, a task type is %s", (recentKills, health, remark) => {
  expect(healthOf({ recentKills, model: {} })).toBe(health);
  expect(remarkOn({ recentKills }, health)).toBe(remark);
});
