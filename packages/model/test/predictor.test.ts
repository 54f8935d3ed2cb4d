import { eventSchema, type PredictionRequestInput, requestSchema, type TaskEvent } from "@runcast/contract";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type ModelSettingsInput, Predictor } from "../src/index.ts";
import { noise, pipeline, sized, stream, table, timeAt, trueSeconds } from "./histories.ts";

function trained(events: TaskEvent[], settings?: ModelSettingsInput) {
  const predictor = Predictor.fromHistory(events, settings);
  return (request: Partial<PredictionRequestInput> = {}) =>
    predictor.predict(requestSchema.parse({ task: "align", ...request }));
}

const width = ({ quantiles }: { quantiles?: { p05: number; p95: number } }) => quantiles!.p95 / quantiles!.p05;
const errorOf = (actual: number | null | undefined, expected: number) => Math.abs(actual! / expected - 1);
const TYPICAL = { inputs: { bytes: 4e7 } };

describe("what answers", () => {
  test("an unknown task type gets no number", () => {
    expect(trained(table(9, 1, (random) => sized(random)))({ task: "other" })).toEqual({
      seconds: null,
      basis: "none",
      samples: 0,
    });
  });

  test("six noisy runs never give a p95 far beyond the longest", () => {
    for (let seed = 1; seed <= 20; seed++) {
      const runs = table(6, seed, (random) => sized(random, { deviation: 1 }));
      const longest = Math.max(...runs.map((run) => run.durationSeconds!));
      expect(trained(runs)(TYPICAL).quantiles!.p95).toBeLessThan(5 * longest);
    }
  });

  test("a short history answers by its median", () => {
    const ask = trained(table(3, 1, (_, index) => ({ durationSeconds: [10, 500, 12][index] })));
    expect(ask()).toMatchObject({ seconds: 12, basis: "history", samples: 3 });
  });

  test("runs that did not succeed, and repeated ids, are not samples", () => {
    const runs = table(20, 1, (_, index) =>
      index % 2 ? { durationSeconds: 1, status: "failed" } : { durationSeconds: 60 },
    );
    expect(trained([...runs, ...runs])()).toMatchObject({ seconds: 60, samples: 10, basis: "model" });
  });

  test("a new task type borrows from its namesake, says so, and is less sure", () => {
    const ask = trained(table(60, 1, (random) => ({ ...sized(random), workflow: "rna", task: "QC:ALIGN" })));
    const own = ask({ ...TYPICAL, workflow: "rna", task: "QC:ALIGN" });
    const borrowed = ask({ ...TYPICAL, workflow: "dna", task: "ALIGN" });
    expect(borrowed).toMatchObject({
      basis: "similar",
      samples: 0,
      seconds: own.seconds,
      borrowedFrom: { workflow: "rna" },
    });
    expect(width(borrowed)).toBeGreaterThan(2 * width(own));
  });

  test.each([undefined, "em"] as const)("the published method can be pinned, with clustering %s", (clustering) => {
    const runs = table(80, 1, (random) => sized(random)).map((run) => ({
      ...run,
      usage: { cpuSeconds: run.durationSeconds },
    }));
    const prediction = trained(runs, { twoStage: { stage1: "forest", stage2: "linear", clustering } })(TYPICAL);
    expect(prediction.model?.learner).toBe("two-stage");
    expect(errorOf(prediction.seconds, 45)).toBeLessThan(0.1);
  });
});

describe("accuracy", () => {
  test("extrapolates to an input ten times the largest seen", () => {
    const prediction = trained(table(150, 2, (random) => sized(random)))({ inputs: { bytes: 1e9 } });
    expect(errorOf(prediction.seconds, trueSeconds(1e9))).toBeLessThan(0.25);
    expect(prediction.warnings).toEqual([expect.stringMatching(/^input-out-of-range: inputs.bytes/)]);
  });

  test("does not extrapolate from an input that hardly varied", () => {
    const runs = table(8, 3, (random) => ({
      inputs: { bytes: 1e9 + random() * 1e3 },
      durationSeconds: 60 * noise(random, 0.1),
    }));
    expect(errorOf(trained(runs)({ inputs: { bytes: 5e9 } }).seconds, 60)).toBeLessThan(1);
  });

  test("shrugs off 1,000-fold outliers and id-like inputs", () => {
    const runs = table(150, 3, (random, index) => {
      const run = sized(random, { factor: index % 25 === 7 ? 1000 : 1 });
      return { ...run, inputs: { ...run.inputs, jobId: 5000 + index, path: `/data/${index}` } };
    });
    const ask = trained(runs);
    for (const bytes of [2e7, 4e7, 8e7]) {
      expect(errorOf(ask({ inputs: { bytes, jobId: 9000, path: "/new" } }).seconds, trueSeconds(bytes))).toBeLessThan(
        0.1,
      );
    }
  });

  test("keeps sub-second tasks accurate", () => {
    const ask = trained(table(80, 4, (random) => sized(random, { factor: 1e-4 })));
    expect(errorOf(ask(TYPICAL).seconds, 45e-4)).toBeLessThan(0.06);
  });

  test("does not discount runs without timestamps by their position", () => {
    const ask = trained(
      table(101, 5, (random, index) => ({ durationSeconds: (index < 80 ? 10 : 30) * noise(random, 0.02) })),
    );
    expect(errorOf(ask().seconds, 10)).toBeLessThan(0.1);
  });

  test("follows a step in a history with timestamps", () => {
    const ask = trained(stream(120, 5, (random, index) => sized(random, { factor: index < 110 ? 1 : 3 })));
    expect(errorOf(ask(TYPICAL).seconds, 135)).toBeLessThan(0.1);
  });

  test("forecasts usage, and takes it from history where the input ran before", () => {
    const peakOf = (sample: number) => 1e9 + ((sample * 7) % 11) * 1e8;
    const ask = trained(
      table(60, 6, (random, index) => ({
        inputs: { sample: index % 20 },
        durationSeconds: 60 * noise(random, 0.1),
        usage: { peakMemoryBytes: peakOf(index % 20) },
      })),
    );
    const { usage, usageQuantiles } = ask({ inputs: { sample: 3 } });
    expect(errorOf(usage?.peakMemoryBytes, peakOf(3))).toBeLessThan(0.02);
    expect(usageQuantiles!.peakMemoryBytes.p95).toBeGreaterThanOrEqual(usage!.peakMemoryBytes!);
  });
});

describe("context", () => {
  const trim = { id: "new", task: "trim", run: "run-2", subject: "N_L1", startedAt: timeAt(99), durationSeconds: 20 };
  const ask = trained([...pipeline(60, 1), eventSchema.parse({ ...trim, usage: { writeBytes: 250e6 } })]);

  test("an upstream task's output sizes the next, by subject stem or by parent", () => {
    expect(errorOf(ask({ run: "run-2", subject: "N" }).seconds, 250)).toBeLessThan(0.1);
    expect(errorOf(ask({ run: "run-2", parents: ["new"] }).seconds, 250)).toBeLessThan(0.1);
  });

  test("upstream context stays within its run", () => {
    expect(ask({ run: "run-3", subject: "N" })).toEqual(ask({ run: "run-3", subject: "unheard" }));
    expect(width(ask({ run: "run-3", subject: "N" }))).toBeGreaterThan(10);
  });

  test("a new version does not inherit the old one's repeats", () => {
    const ask = trained(
      stream(3, 1, (_, index) => ({ version: "1", subject: `S${index}`, durationSeconds: 10 ** index })),
    );
    expect(ask({ version: "1", subject: "S2" }).seconds).toBe(100);
    expect(ask({ version: "2", subject: "S2" }).seconds).toBe(10);
  });

  test("a few runs on a new machine type correct another task type's prediction for it", () => {
    const on = (type: string, task: string, count: number, factor: number) =>
      table(count, count, (random) => ({ ...sized(random, { factor }), task, machine: { type } }));
    const ask = trained([...on("old", "align", 60, 1), ...on("old", "sort", 60, 2), ...on("new", "sort", 5, 4)]);
    expect(errorOf(ask({ ...TYPICAL, machine: { type: "new" } }).seconds, 90)).toBeLessThan(0.2);
    expect(errorOf(ask({ ...TYPICAL, machine: { type: "old" } }).seconds, 45)).toBeLessThan(0.06);
  });
});

describe("intervals", () => {
  const known = { version: "1", machine: { type: "m5" } };
  const ask = trained(table(300, 7, (random) => ({ ...sized(random, { deviation: 0.1 }), ...known })));

  test("cover about 90% of new runs", () => {
    const covered = table(1000, 8, (random) => sized(random, { deviation: 0.1 })).filter(
      ({ inputs, durationSeconds }) => {
        const { p05, p95 } = ask({ ...known, inputs }).quantiles!;
        return p05 <= durationSeconds! && durationSeconds! <= p95;
      },
    );
    expect(covered.length).toBeGreaterThan(860);
    expect(covered.length).toBeLessThan(950);
  });

  test.each([
    ["unseen-machine", { machine: { type: "c7" } }],
    ["unseen-version", { version: "2" }],
    ["missing-input", { inputs: {} }],
    ["unknown-input", { inputs: { bytes: 4e7, mode: "fast" } }],
    ["input-out-of-range", { inputs: { bytes: 1e10 } }],
  ])("widen with the warning %s", (code, change) => {
    const usual = ask({ ...known, ...TYPICAL });
    const doubtful = ask({ ...known, ...TYPICAL, ...change });
    expect(usual.warnings).toBeUndefined();
    expect(doubtful.warnings).toEqual([expect.stringContaining(`${code}: `)]);
    expect(width(doubtful)).toBeGreaterThan(1.1 * width(usual));
  });

  test("are wider on a short history", () => {
    const widthAfter = (count: number) =>
      width(trained(table(count, 9, (random) => ({ durationSeconds: noise(random, 0.1) })))());
    expect(widthAfter(2)).toBeGreaterThan(widthAfter(8));
    expect(widthAfter(8)).toBeGreaterThan(widthAfter(400));
  });

  test("a task that takes 10 s or 100 s, and has run for 30, will take about 100", () => {
    for (const longShare of [0.2, 0.5, 0.8]) {
      const ask = trained(
        table(200, 10, (random) => ({ durationSeconds: (random() < longShare ? 100 : 10) * noise(random, 0.03) })),
      );
      expect(errorOf(ask({ elapsedSeconds: 30 }).seconds, 100)).toBeLessThan(0.1);
      expect(ask({ elapsedSeconds: 5000 }).quantiles!.p05).toBeGreaterThan(5000);
    }
  });
});

test("any valid history gives finite, ordered predictions", () => {
  const amount = fc.oneof(fc.constantFrom(0, 1, 1e-9, 1000, 3e8), fc.double({ min: 0, max: 1e4, noNaN: true }));
  const value = fc.oneof(amount, fc.constantFrom(-1e308, 1e308, 5e-324, "a", "b", true));
  const spec = {
    inputs: fc.dictionary(fc.constantFrom("x", "y", "constructor"), value),
    subject: fc.constantFrom("S1", "S1_L1", "_"),
    machine: fc.record(
      { type: fc.constantFrom("a", "b"), host: fc.constantFrom("h", "i"), vcpus: amount },
      { requiredKeys: [] },
    ),
  };
  const usage = fc.record({ peakMemoryBytes: amount, cpuSeconds: amount }, { requiredKeys: [] });
  const run = fc.record({ ...spec, usage, durationSeconds: amount }, { requiredKeys: ["durationSeconds"] });
  const runs = fc.oneof(
    fc.array(run, { minLength: 1, maxLength: 30, size: "max" }),
    fc.tuple(run, fc.integer({ min: 1, max: 30 })).map(([one, count]) => Array.from({ length: count }, () => one)),
  );
  const request = fc.record({ ...spec, elapsedSeconds: amount }, { requiredKeys: [] });
  fc.assert(
    fc.property(runs, request, fc.boolean(), (history, asked, isTimed) => {
      const { quantiles, usage, usageQuantiles } = trained(
        (isTimed ? stream : table)(history.length, 1, (_, index) => history[index]!),
      )(asked);
      for (const { p05, p50, p95 } of [quantiles!, ...Object.values(usageQuantiles ?? {})]) {
        expect(0 <= p05 && p05 <= p50 && p50 <= p95 && p95 < Infinity).toBe(true);
      }
      expect(Object.values(usage ?? {}).every(Number.isFinite)).toBe(true);
    }),
    { seed: 1, numRuns: 150 },
  );
});
