import { expect, test } from "vitest";
import { accuracyText, healthOf, remarkOn, savingsText } from "../src/index.ts";

const scored = (errorShare: number, lastRunErrorShare: number, runs = 20) => ({
  accuracy: { runs, errorShare, lastRunErrorShare },
});

test("accuracy is that of the median task type, and a loss is counted", () => {
  const tasks = [scored(0.04, 0.3), scored(0.1, 0.105), scored(9, 0.5), scored(0, 1, 4), {}];
  expect(accuracyText(tasks)).toBe(
    "For the median task type, predictions are off by 10% of the duration. “Same as last time” would be off by 30%. Of 3 task types, Runcast is better for 1, about as good for 1 and worse for 1.",
  );
  expect(accuracyText(tasks.slice(3))).toMatch(/^Too early/);
});

test("savings are pooled over task types, and a cost is called one", () => {
  const task = (advisedMemory: number, advisedSeconds: number) => ({
    savings: {
      memoryBytes: { requested: 100, advised: advisedMemory },
      seconds: { requested: 10, advised: advisedSeconds },
    },
    limits: { memoryBytes: { checked: 50, exceeded: 1 }, seconds: { checked: 40, exceeded: 0 } },
  });
  expect(savingsText([task(20, 10), task(60, 15)])).toMatch(
    /60% less memory and 25% more time .* 2 of 100 for memory and 0 of 80 for time/,
  );
  expect(savingsText([])).toContain("not known yet");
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
