import { describe, expect, test } from "vitest";
import { adviser, HOUR, OWN, times } from "./adviser.ts";
import { GIB } from "./support.ts";

const succeeded = (fields, gibibytes = 2, durationSeconds = 600) => ({
  limits: OWN,
  ...fields,
  durationSeconds,
  usage: { peakMemoryBytes: gibibytes * GIB, ...fields.usage },
});
const isCut = ({ seconds, memoryBytes }) => seconds < OWN.seconds && memoryBytes < OWN.memoryBytes;

describe("a request that differs from all finished runs", () => {
  const inputs = { user: "ada", genome: "yeast", paired: true, cpus: 4, bytes: 1e9, tolerance: 0.01 };
  const usual = { version: "1", machine: { type: "large" }, inputs, limits: OWN };
  const history = times(30, () => succeeded(usual));

  test.each([
    ["user", { inputs: { ...inputs, user: "bo" } }, "inputs.user"],
    ["label", { inputs: { ...inputs, genome: "human" } }, "inputs.genome"],
    ["flag", { inputs: { ...inputs, paired: false } }, "inputs.paired"],
    ["label's name", { inputs: { ...inputs, mode: "deep" } }, "inputs.mode"],
    ["version", { version: "2" }, "version"],
    ["CPUs", { inputs: { ...inputs, cpus: 2 } }, "inputs.cpus"],
    ["machine type", { machine: { type: "small" } }, "machine.type"],
    ["own memory", { limits: { ...OWN, memoryBytes: 2 * OWN.memoryBytes } }, "own limits"],
    ["own time", { limits: { ...OWN, seconds: 2 * OWN.seconds } }, "own limits"],
    ["size", { inputs: { ...inputs, bytes: 2e9 } }, "inputs.bytes is well above"],
    ["setting", { inputs: { ...inputs, tolerance: 0.0001 } }, "inputs.tolerance is well below"],
  ])("in its %s keeps its own limits, until such a run has finished", (_, change, cause) => {
    const { ask, learn } = adviser(history);
    const request = { ...usual, ...change };
    expect(ask({ ...request, engine: "nextflow" })).toMatchObject({
      ...request.limits,
      reason: expect.stringMatching(new RegExp(`^The task keeps its own limits, because .*${cause}`)),
      warnings: expect.arrayContaining([expect.stringMatching(/^unfamiliar/)]),
    });
    if (!("limits" in change))
      expect(ask({ ...request, limits: undefined })).toMatchObject({
        seconds: null,
        memoryBytes: null,
        paste: undefined,
      });

    learn([succeeded(request, 30, 2 * HOUR)]);
    expect(ask(request).memoryBytes / GIB).toSatisfy((limit) => limit > 30 && limit < 48);
    expect(ask(request).seconds).toBeGreaterThan(2 * HOUR);
  });

  test.each([
    ["leaves a label out", { inputs: { cpus: 4, bytes: 1e9 } }],
    ["has a smaller input", { inputs: { ...inputs, bytes: 1 } }],
    ["has a slightly larger input", { inputs: { ...inputs, bytes: 1.2e9 } }],
    ["has a slightly other own limit", { limits: { ...OWN, memoryBytes: 75 * GIB } }],
  ])("is still familiar if it only %s", (_, change) => {
    expect(adviser(history).ask({ ...usual, ...change })).toSatisfy(isCut);
  });

  test("is unfamiliar if its labels never came together", () => {
    const { ask } = adviser([
      ...history,
      succeeded({ ...usual, version: "2", inputs: { ...inputs, genome: "human" } }),
    ]);
    expect(ask({ ...usual, version: "2" })).toMatchObject(OWN);
  });
});

test("a rare project is remembered through many runs of another, and each has its own limits", () => {
  const of = (genome) => ({ inputs: { genome }, limits: OWN });
  const { ask } = adviser([...times(5, () => succeeded(of("human"), 34)), ...times(600, () => succeeded(of("yeast")))]);
  expect(ask(of("human")).memoryBytes / GIB).toSatisfy((limit) => limit > 34 && limit < 42);
  expect(ask(of("yeast")).memoryBytes).toBeLessThan(2.5 * GIB);
  expect(ask().memoryBytes).toBeGreaterThan(34 * GIB);
});

test("the latest runs are kept, however many rare labels came before", () => {
  const day = (name, count) => times(count, () => succeeded({ inputs: { day: name } }));
  const { ask } = adviser([...times(200, (at) => day(`day ${at}`, 3)).flat(), ...day("today", 120)]);
  expect(ask({ inputs: { day: "today" } }).reason).toContain("120 like runs");
});

test("a label that is new in every run, such as a file's name, is no reason for doubt", () => {
  const { ask } = adviser(times(30, (at) => succeeded({ inputs: { file: `${at}.bam` } })));
  expect(ask({ inputs: { file: "new.bam" }, limits: OWN })).toSatisfy(isCut);
});

describe("a workflow run", () => {
  const step = (run, task, ...use) => times(4, (at) => succeeded({ run, task, subject: `s${at}` }, ...use));
  const history = ["a", "b"].flatMap((run) => [...step(run, "trim"), ...step(run, "align")]);
  const request = { run: "now", subject: "s9", limits: OWN };

  test("that has shown nothing keeps its own limits, unless the request states a size", () => {
    expect(adviser(history).ask(request)).toMatchObject({
      ...OWN,
      reason: expect.stringContaining("has not yet shown"),
    });
    const inputs = { bytes: 1e9 };
    expect(adviser(history.map((run) => ({ ...run, inputs }))).ask({ ...request, inputs })).toSatisfy(isCut);
  });

  test("is not proven by one task", () => {
    expect(adviser([...history, step("now", "trim")[0]]).ask(request)).toMatchObject(OWN);
  });

  test("that has behaved like earlier ones is advised from them", () => {
    expect(adviser([...history, ...step("now", "trim")]).ask(request)).toSatisfy(isCut);
  });

  test.each([
    ["more memory", step("now", "trim", 8)],
    ["more memory with other CPUs", step("now", "trim", 8).map((run) => ({ ...run, inputs: { cpus: 12 } }))],
    ["more data", times(4, () => succeeded({ run: "now", task: "trim", usage: { readBytes: 1e12 } }))],
  ])("that has used %s is advised only from its own tasks", (_, trimmed) => {
    const read = history.map((run) => ({ ...run, usage: { ...run.usage, readBytes: 1e9 } }));
    const { ask, learn } = adviser([...read, ...trimmed]);
    expect(ask(request)).toMatchObject({ ...OWN, reason: expect.stringContaining("larger than earlier ones") });
    learn(step("now", "align", 30));
    expect(ask(request)).toMatchObject({ reason: expect.stringContaining("4 like runs that used up to 30.0 GiB") });
  });

  test("that is only slower keeps its own time, and still saves memory", () => {
    const { seconds, memoryBytes } = adviser([...history, ...step("now", "trim", 2, 3000)]).ask(request);
    expect([seconds, memoryBytes < 3 * GIB]).toEqual([OWN.seconds, true]);
  });

  test("of one task is trusted after many that were alike", () => {
    const nightly = (count) => adviser(times(count, (at) => succeeded({ run: `night-${at}` }))).ask(request);
    expect(nightly(10)).toMatchObject(OWN);
    expect(nightly(25)).toSatisfy(isCut);
  });

  test("whose small samples finish first gives a larger one more, by what its upstream task read", () => {
    const trimmed = (subject, readBytes) => succeeded({ run: "now", task: "trim", subject, usage: { readBytes } });
    const { ask } = adviser([
      trimmed("small", 1e9),
      trimmed("alike", 1e9),
      trimmed("large_L1", 1e10),
      succeeded({
        run: "now",
        subject: "small",
        startedAt: "2026-01-01T00:00:01Z",
        finishedAt: "2026-01-01T00:10:01Z",
      }),
    ]);
    expect(ask({ ...request, subject: "alike" }).memoryBytes).toBeLessThan(4 * GIB);
    expect(ask({ ...request, subject: "large" }).memoryBytes).toBeGreaterThan(15 * GIB);
  });
});

describe("a batch job", () => {
  const job = (user, task) => ({ task, inputs: { user, cpus: 1 }, limits: OWN });

  test("with a new name is advised from many like jobs of its own user, and never from another's", () => {
    const { ask, learn } = adviser(times(10, (at) => succeeded(job("ada", `sweep-${at}`))));
    expect(ask(job("ada", "new"))).toMatchObject(OWN);
    learn(times(20, (at) => succeeded(job("ada", `sweep-${10 + at}`))));
    expect(ask(job("ada", "new"))).toSatisfy(isCut);
    expect(ask(job("bo", "new"))).toMatchObject(OWN);
    expect(ask(job("bo", "sweep-1"))).toMatchObject(OWN);
  });

  test("has its time cut gradually, since its first runs may be short trials", () => {
    const secondsAfter = (count) =>
      adviser(times(count, () => succeeded(job("ada", "sim"), 2, 5))).ask(job("ada", "sim")).seconds;
    expect([1, 2, 16].map(secondsAfter)).toEqual([16 * HOUR, 512 * 60, 64 * 60]);
  });

  test("keeps the share of its time that its user's other jobs have needed, until many runs show otherwise", () => {
    const long = succeeded(job("ada", "fold"), 2, OWN.seconds / 2);
    const secondsAfter = (count, user = "ada") =>
      adviser([long, ...times(count, () => succeeded(job(user, "sim"), 2, 5))]).ask(job(user, "sim")).seconds;
    expect(secondsAfter(16)).toBe(512 * 60);
    expect(secondsAfter(16, "bo")).toBe(64 * 60);
    expect(secondsAfter(100)).toBeLessThan(HOUR);
  });

  test.each(["wrap", "sbatch", "bash"])("with the default name %s gets no advice", (name) => {
    const advice = adviser(times(30, () => succeeded(job("ada", name)))).ask({ ...job("ada", name), engine: "slurm" });
    expect(advice).toMatchObject({ ...OWN, reason: expect.stringContaining("--job-name") });
  });
});
