import { expect, test } from "vitest";
import { oracleOf, runs } from "./support.ts";

const { predict } = oracleOf(
  runs(300, ({ random, noise }) => ({ durationSeconds: (random() < 0.6 ? 10 : 100) * noise(0.02) })),
);

test("a task that takes 10 s or 100 s, and has run for 30, takes about 100", () => {
  expect(predict({ task: "align" }).seconds).toBeLessThan(30);
  const { seconds, remainingSeconds } = predict({ task: "align", elapsedSeconds: 30 });
  expect(seconds).toBeGreaterThan(90);
  expect(seconds).toBeLessThan(110);
  expect(remainingSeconds).toBeCloseTo(seconds - 30, 2);
});

test.for([150, 5_000, 3e7])("past everything seen, at %d s, there is still time left", (elapsedSeconds) => {
  const { seconds, quantiles } = predict({ task: "align", elapsedSeconds });
  expect(quantiles.p05).toBeGreaterThanOrEqual(elapsedSeconds);
  expect(seconds).toBeGreaterThan(elapsedSeconds);
});
