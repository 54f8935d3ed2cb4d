import { expect, test } from "vitest";
import { Predictor, replay } from "../src/index.ts";

// As a producer writes them: no workflow, no status, and the duration only in the timestamps.
const events = Array.from({ length: 20 }, (_, hour) => ({
  id: String(hour),
  task: "align",
  startedAt: new Date(hour * 3_600_000).toISOString(),
  finishedAt: new Date(hour * 3_600_000 + 60_000).toISOString(),
}));

test("events and requests get the contract's defaults", () => {
  const prediction = Predictor.fromHistory(events).predict({ task: "align" });
  expect(prediction).toMatchObject({ seconds: expect.closeTo(60, 0), samples: 20 });
  expect(replay(events).tasks).toMatchObject([{ workflow: "default", task: "align" }]);
});

test("bad input is refused by position and field", () => {
  expect(() => replay([events[0]!, { id: "x", task: "align" }])).toThrow("events[1]: durationSeconds");
  expect(() => Predictor.fromHistory([]).predict({ task: "" })).toThrow("request: task");
});
