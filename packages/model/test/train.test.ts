import { type TaskEvent, taskKey } from "@runcast/contract";
import { expect, test } from "vitest";
import { type ModelSummary, modelSettingsSchema, type TaskModel, train } from "../src/index.ts";
import { candidatesFor, standingsAfter } from "../src/training/resting.ts";
import { sized, table } from "./histories.ts";

function trainOn(events: TaskEvent[], serving?: TaskModel) {
  return train({
    request: { key: taskKey(events[0]!), reason: "growth", changePointsMs: [] },
    runs: events.map((event, index) => ({ event, finishedAtMs: 0, ordinal: index + 1, context: {} })),
    serving,
    version: serving ? 2 : 1,
    settings: modelSettingsSchema.parse({}),
  });
}

const good = table(140, 1, (random) => sized(random));
const serving = trainOn(good.slice(0, 100)).model;

test("a challenger that does as well on the new runs is published", () => {
  expect(trainOn(good, serving)).toMatchObject({
    model: { summary: { version: 2 } },
    verdict: expect.stringContaining("20 runs that neither had seen"),
  });
});

test("one that does worse on them is not", () => {
  const spoiled = good.map((run, index) => (index < 100 ? { ...run, durationSeconds: 500 } : run));
  expect(trainOn(spoiled, serving)).toEqual({ verdict: expect.stringContaining("not published") });
});

test("nothing is published without new runs", () => {
  expect(trainOn(good.slice(0, 100), serving)).toEqual({ verdict: "no new runs" });
});

test("a loser that has levelled off rests, until drift or a much longer history", () => {
  const after = (errors: number[]) => {
    let summary: ModelSummary | undefined;
    for (const rae of errors)
      summary = { ...serving!.summary, contest: standingsAfter(summary, [{ learner: "forest", rae, share: 0 }], 200) };
    return summary;
  };
  expect(candidatesFor(after([0.5, 0.4, 0.3, 0.2]), "growth", 240)).toContain("forest");
  const levelled = after([0.3, 0.3, 0.3, 0.3]);
  expect(candidatesFor(levelled, "growth", 240)).not.toContain("forest");
  expect(candidatesFor(levelled, "drift", 240)).toContain("forest");
  expect(candidatesFor(levelled, "growth", 800)).toContain("forest");
});
