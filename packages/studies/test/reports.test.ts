import { describe, expect, test } from "vitest";
import { outcomeOf } from "../src/evaluate/comparison.ts";
import { evaluate, evaluationReport, predictability, predictabilityReport } from "../src/index.ts";
import { type Report, reportHtml, wrapped } from "../src/report/index.ts";
import { history, SHARED } from "./histories.ts";

const OPTIONS = { ...SHARED, studies: ["accuracy"], learners: ["linear", "rep-tree"], stage2Training: "measured" };

const blocksOf = (report: Report) => report.sections.flatMap(({ blocks }) => blocks);
const wordsOf = (report: Report) =>
  blocksOf(report)
    .map((block) => block.text ?? "")
    .join("\n");
const markedIn = (report: Report) =>
  blocksOf(report)
    .flatMap((block) => block.rows?.flat() ?? [])
    .filter(({ isBest }) => isBest);
const evaluated = async (events, options = {}) => evaluationReport(await evaluate(events, { ...OPTIONS, ...options }));

const bySize = (count: number, task = "work", more = (_at: number) => ({})) =>
  history(
    count,
    (random, at) => {
      const size = 100 * random();
      return { durationSeconds: 5 + 2 * size + 10 * random(), inputs: { size }, ...more(at) };
    },
    task,
  );

describe("findings", () => {
  test("no winner is named or marked where nothing beats the mean", async () => {
    const noise = history(60, (random) => ({ durationSeconds: 100 * random(), inputs: { size: random() } }));
    const report = await evaluated(noise);
    expect(wordsOf(report)).toContain("much better than always predicting the mean");
    expect(markedIn(report)).toEqual([]);
  });

  test("a clear winner is named, and equals are not told apart", async () => {
    expect(wordsOf(await evaluated(bySize(60)))).toContain("linear in one stage does best");
    expect(wordsOf(await evaluated(bySize(60), { learners: ["linear", "m5p"] }))).toContain("too close to call");
  });

  test("two stages help where an earlier run of the same work tells its usage, and not where usage is noise", async () => {
    const repeated = history(120, (random, at) => {
      const seconds = 10 + ((37 * (at % 12) ** 2) % 100);
      return { durationSeconds: seconds + random(), inputs: { sample: at % 12 }, usage: { cpuSeconds: seconds } };
    });
    const options = { learners: ["linear"] };
    const { stages } = (await evaluate(repeated, { ...OPTIONS, ...options })).meanAccuracy.comparison;
    expect(outcomeOf(stages.gain)).toBe("better");
    const noisy = bySize(60, "work", (at) => ({ usage: { readBytes: (at * 7919) % 101 } }));
    expect(wordsOf(await evaluated(noisy, options))).toContain("Two stages make no clear difference");
  });

  test("a report names its seed and method, and says what it did not measure", async () => {
    const report = await evaluated(bySize(30), { seed: 7 });
    expect(Object.fromEntries(report.facts)).toMatchObject({ Seed: "7", "Tested by": "4-fold cross-validation" });
    expect(wordsOf(report)).toContain("Two stages cannot help here");
    expect(wordsOf(report)).toContain("How many runs a new machine needs was not measured");
  });

  test("the verdict's choice is the one marked cell, and a lower one is explained", async () => {
    const events = history(200, (random) => {
      const [size, detail] = [100 * random(), random()];
      return { durationSeconds: size + 0.8 * detail + 0.4 * random(), inputs: { size, detail } };
    });
    const sets = [
      ["few", ["size"]],
      ["many", ["size", "detail"]],
    ];
    const study = await predictability(events, { ...SHARED, learners: ["linear"], sets });
    const [few, many] = study.tasks[0].grid.map(({ best }) => (100 * best.rae).toFixed(1));
    const report = predictabilityReport(study);
    expect(markedIn(report)).toEqual([{ text: few, isBest: true }]);
    expect(wordsOf(report)).toContain(`on the feature set "few". It has an RAE of ${few}%`);
    expect(wordsOf(report)).toContain(`"many" reaches ${many}%`);
    expect(reportHtml(report)).toContain(`few: elbow at ${study.tasks[0].verdict.choice.elbowRuns} runs`);
  });
});

describe("what is left out has its real reason", () => {
  test("features that a task lacks, or that never vary", async () => {
    const other = history(
      30,
      (random) => ({ durationSeconds: random(), inputs: { rows: random(), mode: 1 } }),
      "other",
    );
    const sets = [["mine", ["size", "mode"]]];
    const study = await predictability([...bySize(30), ...other], { ...SHARED, learners: ["linear"], sets });
    const words = wordsOf(predictabilityReport(study));
    expect(words).toContain(`other cannot be studied with the features that were asked for.
Not used (stated by none of its runs): size.
Not used (the same in every run that states it): mode.`);
    expect(words).not.toContain("no input that varies");
  });

  test("a holdout with too few runs", async () => {
    const report = await evaluated(bySize(20, "short"), { folds: "holdout", studies: ["accuracy", "contributions"] });
    expect(wordsOf(report)).toMatch(/No error can be given for short: the holdout has \d of its 20 runs/);
    expect(wordsOf(report)).not.toContain("No parameter varies");
  });

  test("a task that never ran on the hidden machine", async () => {
    const events = [
      ...bySize(80, "both", (at) => ({ machine: { type: at % 2 ? "old" : "new" } })),
      ...bySize(30, "stays", () => ({ machine: { type: "old" } })),
    ];
    const portability = { field: "type", value: "new", repeats: 2, maxTypes: 4 };
    const words = wordsOf(await evaluated(events, { studies: [], portability }));
    expect(words).toContain("Left out (never ran there): stays.");
    expect(words).toMatch(/With Runcast's default model, a new machine needs (no runs|about \d+ run)/);
  });
});

test.each([
  ["RNASEQ:ALIGN:STAR_INDEX", ["RNASEQ:", "ALIGN:STAR_", "INDEX"]],
  ["abcdefghijklmnopq", ["abcdefghijkl", "mnopq"]],
  ["", [""]],
])("%j is wrapped whole", (text, lines) => {
  expect(wrapped(text, 12)).toEqual(lines);
});
