import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { forecastWorkflow } from "../src/index.ts";
import { oracleOf, runs } from "./support.ts";

const NOW_MS = Date.UTC(2026, 0, 1);
const blank = oracleOf([]);
const forecast = (request, oracle = blank) => forecastWorkflow(request, oracle, NOW_MS);
const fixed = (id, seconds, ...parents) => ({ id, task: "step", seconds, parents });
const many = (count, taskAt) => Array.from({ length: count }, (_, index) => taskAt(index));
const diamond = [fixed("a", 10), fixed("b", 30, "a"), fixed("c", 20, "a"), fixed("d", 5, "b", "c")];

describe("with fixed durations", () => {
  test("a diamond takes its longer side", async () => {
    expect(await forecast({ tasks: diamond, pricePerHour: 3600, deadlineSeconds: 45 })).toMatchObject({
      quantiles: { p05: 45, p50: 45, p95: 45 },
      finishAt: { p50: "2026-01-01T00:00:45.000Z" },
      cost: { p50: 65 },
      deadlineChance: 1,
      criticalPath: [{ id: "a" }, { id: "b" }, { id: "d" }],
      criticalPathSeconds: 45,
    });
  });

  test.for([
    ["one slot runs everything in turn", { tasks: diamond, slots: 1 }, 65],
    ["ten tasks on four slots take three waves", { tasks: many(10, (at) => fixed(`${at}`, 7)), slots: 4 }, 21],
    ["a wide task takes several slots", { tasks: many(4, (at) => ({ ...fixed(`${at}`, 7), slots: 3 })), slots: 7 }, 14],
    ["the order of the list does not matter", { tasks: diamond.toReversed() }, 45],
    ["a parent may be named twice", { tasks: [fixed("a", 1), fixed("b", 2, "a", "a")] }, 3],
    ["queueing counts where it is given", { tasks: diamond, queueSeconds: 100 }, 345],
    ["finished tasks take no time", { tasks: diamond, finished: ["a", "b"] }, 25],
    [
      "a running task has only the rest to go, and no queue",
      { tasks: diamond, finished: ["a", "c"], running: [{ id: "b", elapsedSeconds: 28 }], queueSeconds: 1 },
      8,
    ],
    [
      "running tasks hold their slots",
      {
        tasks: [fixed("a", 5), fixed("b", 10), fixed("c", 20)],
        slots: 1,
        running: ["b", "c"].map((id) => ({ id, elapsedSeconds: 0 })),
      },
      25,
    ],
    ["a finished workflow", { tasks: diamond, finished: ["a", "b", "c", "d"] }, 0],
    ["an empty workflow", { tasks: [] }, 0],
    ["any text is an id", { tasks: [fixed("__proto__", 1), fixed("constructor", 2, "__proto__")] }, 3],
    [
      "a chain of 10,000",
      { tasks: many(10_000, (at) => (at ? fixed(`${at}`, 1, `${at - 1}`) : fixed("0", 1))) },
      10_000,
    ],
  ])("%s", async ([, request, seconds]) => {
    expect((await forecast(request)).seconds).toBe(seconds);
  });

  test("queueing and finished work are not billed", async () => {
    expect((await forecast({ tasks: diamond, pricePerHour: 3600, queueSeconds: 100, finished: ["a"] })).cost.p95).toBe(
      55,
    );
  });

  test("any DAG ends within Graham's bounds for list scheduling", async () => {
    const shapes = fc.array(fc.tuple(fc.nat(100), fc.array(fc.nat(), { maxLength: 3 })), {
      minLength: 1,
      maxLength: 25,
    });
    const property = fc.asyncProperty(shapes, fc.integer({ min: 1, max: 6 }), async (shape, slots) => {
      const tasks = shape.map(([seconds, picks], at) =>
        fixed(`${at}`, seconds, ...(at ? picks.map((pick) => `${pick % at}`) : [])),
      );
      const work = shape.reduce((total, [seconds]) => total + seconds, 0);
      const { seconds, criticalPathSeconds } = await forecast({ tasks, slots });
      expect((await forecast({ tasks })).seconds).toBe(criticalPathSeconds);
      expect(seconds).toBeGreaterThanOrEqual(Math.max(criticalPathSeconds, work / slots));
      expect(seconds).toBeLessThanOrEqual(criticalPathSeconds + (work - criticalPathSeconds) / slots + 1e-9);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe("with durations uniform from 0 to 100 s", () => {
  const uniform = {
    ...blank,
    forecasts: (requests) =>
      requests.map(() => ({
        prediction: { basis: "model", samples: 100 },
        seconds: { quantile: (level) => 100 * level },
        runDeviation: () => 0,
      })),
  };
  const tasks = many(12, (at) => ({ id: `${at}`, task: "draw" }));
  const expectNear = (quantiles, [p05, p50, p95], tolerance) => {
    for (const [name, value] of Object.entries({ p05, p50, p95 })) {
      expect(Math.abs(quantiles[name] - value), name).toBeLessThan(tolerance);
    }
  };

  test("independent tasks side by side take the largest, whose quantile is 100 p^(1/n)", async () => {
    const { quantiles, deadlineChance } = await forecast({ tasks, correlation: 0, deadlineSeconds: 90 }, uniform);
    expectNear(
      quantiles,
      [0.05, 0.5, 0.95].map((level) => 100 * level ** (1 / 12)),
      1.5,
    );
    expect(Math.abs(deadlineChance - 0.9 ** 12)).toBeLessThan(0.02);
  });

  test("twelve in turn take 600 s with a deviation of 100, and cost as much", async () => {
    const { quantiles, cost } = await forecast({ tasks, correlation: 0, slots: 1, pricePerHour: 3600 }, uniform);
    expectNear(quantiles, [435.5, 600, 764.5], 10);
    expect(cost).toEqual(quantiles);
  });

  test("wholly correlated tasks in turn take twelve times one", async () => {
    expectNear((await forecast({ tasks, correlation: 1, slots: 1 }, uniform)).quantiles, [60, 600, 1140], 30);
  });

  test("tasks on the same data err together more than unrelated ones", async () => {
    const widthWith = async (fieldsAt) => {
      const tasks = many(12, (at) => ({ id: `${at}`, task: `step${at}`, ...fieldsAt(at) }));
      const { quantiles } = await forecast({ tasks, slots: 1 }, uniform);
      return quantiles.p95 - quantiles.p05;
    };
    const unrelated = await widthWith(() => ({}));
    expect(await widthWith(() => ({ subject: "one" }))).toBeGreaterThan(1.25 * unrelated);
    expect(await widthWith((at) => ({ parents: at ? [`${at - 1}`] : [] }))).toBeGreaterThan(1.25 * unrelated);
  });

  test("by default the errors of one type do not average out", async () => {
    const { quantiles } = await forecast(
      { tasks: many(400, (at) => ({ id: `${at}`, task: "draw" })), slots: 1 },
      uniform,
    );
    const independentWidth = 2 * 1.645 * Math.sqrt(400 / 12) * 100;
    expect(quantiles.p95 - quantiles.p05).toBeGreaterThan(5 * independentWidth);
  });
});

describe("with a history", () => {
  const oracle = oracleOf(
    runs(300, ({ random, noise }) => ({ durationSeconds: (random() < 0.6 ? 10 : 100) * noise(0.02) })),
  );
  const tasks = [{ id: "a", task: "align" }];

  test("a running task is conditioned on having run so long", async () => {
    const { seconds } = await forecast({ tasks, running: [{ id: "a", elapsedSeconds: 30 }] }, oracle);
    expect(Math.abs(seconds - 70)).toBeLessThan(10);
  });

  test("an unknown task type is named, and no number is invented", async () => {
    const request = { tasks: [fixed("a", 10), { id: "b", task: "novel", parents: ["a"] }] };
    const answer = await forecast(request, oracle);
    expect(answer).toMatchObject({
      seconds: null,
      unknown: [{ task: "novel", tasks: 1 }],
      withoutUnknown: { p50: 10 },
    });
    expect(answer.quantiles).toBeUndefined();
    expect(await forecast({ ...request, fallbackSeconds: 5 }, oracle)).toMatchObject({
      seconds: 15,
      warnings: ["fallback-used: novel"],
    });
  });

  test("the same question gets the same answer", async () => {
    expect(await forecast({ tasks }, oracle)).toEqual(await forecast({ tasks }, oracle));
  });
});

test("a task that started before its parent finished is pointed out", async () => {
  const { warnings } = await forecast({ tasks: diamond, running: [{ id: "d", elapsedSeconds: 1 }] });
  expect(warnings[0]).toMatch(/^unfinished-parent: d /);
});

test.for([
  [
    "a cycle",
    { tasks: [fixed("z", 1, "c"), fixed("a", 1, "c"), fixed("b", 1, "a"), fixed("c", 1, "b")] },
    'cycle: "c" -> "a" -> "b" -> "c"',
  ],
  ["a task that is its own parent", { tasks: [fixed("a", 1, "a")] }, 'cycle: "a" -> "a"'],
  ["a long cycle", { tasks: many(1000, (at) => fixed(`${at}`, 1, `${(at + 1) % 1000}`)) }, '(980 more) -> "0"'],
  ["a missing parent", { tasks: [fixed("a", 1, "ghost")] }, 'tasks.0.parents: "a" has the parent "ghost"'],
  ["a repeated id", { tasks: [fixed("a", 1), fixed("a", 1)] }, 'two tasks have the id "a"'],
  ["an unknown finished id", { tasks: diamond, finished: ["x"] }, 'finished.0: no task has the id "x"'],
  [
    "a task both finished and running",
    { tasks: diamond, finished: ["a"], running: [{ id: "a", elapsedSeconds: 1 }] },
    "running.0.id",
  ],
  ["a task wider than the slots", { tasks: [{ ...fixed("a", 1), slots: 3 }], slots: 2 }, '"a" needs 3'],
  ["a price for only some tasks", { tasks: [{ ...fixed("a", 1), pricePerHour: 1 }, fixed("b", 1)] }, '"b" has none'],
  ["a misspelt field", { tasks: [{ id: "a", task: "t", parent: ["b"] }] }, /tasks\.0: .*parent/],
  ["no tasks at all", {}, "tasks: give either"],
  ["too many tasks", { tasks: many(50_001, () => 0) }, "more than 50000 tasks"],
])("%s is refused", async ([, request, message]) => {
  await expect(forecast(request)).rejects.toThrow(message);
});
