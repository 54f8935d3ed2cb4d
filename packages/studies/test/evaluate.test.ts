import { describe, expect, test } from "vitest";
import { evaluate, evaluationReport } from "../src/index.ts";
import { reportHtml } from "../src/report/index.ts";
import { history, SHARED } from "./histories.ts";

const OPTIONS = { ...SHARED, studies: ["accuracy"], learners: ["linear"], stage2Training: "measured" };

/** Its duration is its CPU time, which nothing known before the run foretells. */
const unforeseeable = history(120, (random, at) => {
  const seconds = 10 + 100 * random();
  return {
    durationSeconds: seconds,
    subject: `sample-${at}`,
    finishedAt: new Date(Date.UTC(2024, 0, 1, at)).toISOString(),
    inputs: { noise: random() },
    usage: { cpuSeconds: seconds },
  };
});

const bySize = (task = "work") =>
  history(
    60,
    (random) => {
      const size = 100 * random();
      return { durationSeconds: 5 + 2 * size, inputs: { size, noise: random() } };
    },
    task,
  );

describe("accuracy", () => {
  test("only the hindsight figure gains from a test run's own usage", async () => {
    const { meanAccuracy } = await evaluate(unforeseeable, OPTIONS);
    expect(meanAccuracy.twoStageMeasuredUsage.linear).toBeLessThan(0.01);
    expect(meanAccuracy.twoStagePredictedUsage.linear).toBeGreaterThan(0.9);
    expect(meanAccuracy.singleStage.linear).toBeGreaterThan(0.9);
    expect(meanAccuracy.defaultModel).toBeGreaterThan(0.9);
  });

  test("a later task on the same subject is no context for the default model", async () => {
    const downstream = unforeseeable.map((run) => ({
      ...run,
      id: `after-${run.id}`,
      task: "after",
      parents: [run.id],
      finishedAt: new Date(Date.parse(run.finishedAt) + 600_000).toISOString(),
    }));
    const { tasks } = await evaluate([...unforeseeable, ...downstream], OPTIONS);
    expect(tasks.find(({ task }) => task === "work").accuracy.defaultModel).toBeGreaterThan(0.9);
  });

  test("without usage there are no two-stage figures", async () => {
    const { meanAccuracy } = await evaluate(bySize(), { ...OPTIONS, clustering: "em" });
    expect(meanAccuracy.singleStage.linear).toBeLessThan(0.01);
    expect(meanAccuracy.twoStagePredictedUsage.linear).toBeNull();
  });

  test("a task type without usage counts in every mean", async () => {
    const { tasks } = await evaluate([...unforeseeable, ...bySize("plain")], OPTIONS);
    const { singleStage, twoStageMeasuredUsage } = tasks[0].accuracy;
    expect(twoStageMeasuredUsage).toEqual(singleStage);
  });

  test("order, repeats and failed runs change nothing", async () => {
    const events = bySize();
    const failed = { ...events[0], id: "failed", status: "failed", durationSeconds: 1e6 };
    expect(await evaluate([failed, ...events.toReversed(), ...events], OPTIONS)).toEqual(
      await evaluate(events, OPTIONS),
    );
  });

  test("equal durations give no figure, and still a report", async () => {
    const events = history(30, (random) => ({ durationSeconds: 3, inputs: { size: random() } }));
    const result = await evaluate(events, { ...OPTIONS, studies: ["accuracy", "profile", "contributions"] });
    expect(result.meanAccuracy.singleStage.linear).toBeNull();
    expect(reportHtml(evaluationReport(result))).toContain("all took the same time");
  });
});

test("the profile has means and deviations of what was measured, and nothing else", async () => {
  const events = history(20, (_, at) => ({
    durationSeconds: 10,
    usage: { userCpuSeconds: 4, systemCpuSeconds: 1, ...(at < 2 && { readBytes: 100 + 200 * at }) },
  }));
  const { tasks } = await evaluate(events, { ...OPTIONS, studies: ["profile"] });
  expect(tasks[0].profile).toEqual({
    durationSeconds: { runs: 20, mean: 10, deviation: 0 },
    cpuUtilisation: { runs: 20, mean: 0.5, deviation: 0 },
    readBytes: { runs: 2, mean: 200, deviation: Math.sqrt(20_000) },
  });
});

test("leaving out the cause hurts, and leaving out noise does not", async () => {
  const { tasks } = await evaluate(bySize(), { ...OPTIONS, studies: ["contributions"] });
  const rises = Object.fromEntries(tasks[0].contributions.map(({ parameter, raeRise }) => [parameter, raeRise]));
  expect(rises["inputs.size"]).toBeGreaterThan(0.7);
  expect(rises["inputs.*"]).toBeGreaterThan(0.7);
  expect(rises["inputs.noise"]).toBeLessThan(0.02);
});

describe("portability", () => {
  const events = history(120, (random, at) => {
    const [size, provider] = [10 + 10 * random(), ["a", "b", "slow"][at % 3]];
    return { durationSeconds: size * (provider === "slow" ? 3 : 1), inputs: { size }, machine: { provider } };
  });
  const hiding = (value) => ({
    ...OPTIONS,
    studies: [],
    portability: { field: "provider", value, repeats: 2, maxTypes: 4 },
  });

  test("a hidden provider is unknown until its runs are added", async () => {
    const result = await evaluate(events, hiding("slow"));
    const { points } = result.portability;
    expect(points.map(({ addedRuns }) => addedRuns)).toEqual([0, 1, 2, 5, 10, 25]);
    for (const model of ["twoStageForest", "defaultModel"]) {
      expect(points[0][model][0]).toBeGreaterThan(2);
      expect(points.at(-1)[model]).toHaveLength(2);
      expect(Math.max(...points.at(-1)[model])).toBeLessThan(0.5);
    }
    expect(reportHtml(evaluationReport(result))).toContain("Runs added from slow");
  });

  test("an unknown provider is refused with the known ones", async () => {
    await expect(evaluate(events, hiding("c"))).rejects.toThrow('no machine.provider "c". It has: a, b, slow');
  });
});

test("a learner too slow for a wide history is left out, unless it is named", async () => {
  const { planLearners } = await import("../src/work/budget.ts");
  const runs = history(1000, (_, at) => ({ durationSeconds: at, inputs: { a: `a${at % 60}`, b: `b${at % 59}` } }));
  const workloads = [{ runs, features: ["inputs.a", "inputs.b"], fits: 60 }];
  expect(planLearners(undefined, ["mlp", "forest"], workloads)).toMatchObject({
    learners: ["forest"],
    tooSlow: [{ learner: "mlp" }],
  });
  expect(planLearners(["mlp"], ["forest"], workloads)).toEqual({ learners: ["mlp"], tooSlow: [] });
});

test.each([
  [bySize().slice(0, 19), {}, "a study needs 20 succeeded runs of one task type, and the most is 19, of work"],
  [[], {}, "no succeeded runs"],
  [bySize(), { only: ["wrok"] }, 'no task type "wrok". It has: work'],
  [bySize(), { learners: ["svm"] }, 'Unknown learner "svm"'],
])("refuses with the cause: %#", async (events, options, message) => {
  await expect(evaluate(events, { ...OPTIONS, ...options })).rejects.toThrow(message);
});
