import { describe, expect, test } from "vitest";
import { predictability, predictabilityReport } from "../src/index.ts";
import { parseExpression, valueAt } from "../src/predictability/expression.ts";
import { withLowerOrders } from "../src/predictability/terms.ts";
import { reportHtml } from "../src/report/index.ts";
import { elbowOf } from "../src/work/elbow.ts";
import { history, SHARED } from "./histories.ts";

const OPTIONS = { ...SHARED, learners: ["linear", "m5p"] };
const parse = (text) => parseExpression(text, (name) => name);

const sorting = history(160, (random) => {
  const [rows, numericColumns] = [Math.ceil(1e5 * random()), Math.ceil(20 * random())];
  const durationSeconds = 1e-6 * numericColumns * rows * Math.log(rows);
  return { durationSeconds, inputs: { rows, numericColumns, categoricalColumns: Math.ceil(5 * random()), mode: "x" } };
});

async function studyOf(events, options = {}) {
  const study = await predictability(events, { ...OPTIONS, ...options });
  return { ...study.tasks[0], html: reportHtml(predictabilityReport(study)) };
}

describe("verdicts", () => {
  test("the right complexity term wins, and names its causes", async () => {
    const { verdict, grid, html } = await studyOf(sorting, { complexity: ["pnum*N*log(N)"] });
    expect(grid.map(({ name }) => name)).toEqual(["counts", "complexity"]);
    expect(verdict).toMatchObject({ grade: "predictable", choice: { featureSet: "complexity" } });
    expect(verdict.choice.rae).toBeLessThan(0.001);
    expect(verdict.choice.elbowRuns).toBeLessThan(31);
    expect(verdict.choice.importance.map(({ feature }) => feature).sort()).toEqual(["numericColumns", "rows"]);
    expect(html).toContain("levels off after about");
  });

  test("a learning curve ends at the grid's figure", async () => {
    const { grid } = await studyOf(sorting);
    expect(grid[0].curve.points.at(-1)).toEqual({ runs: 120, rae: grid[0].best.rae });
  });

  test("an indicator that is absent is a column that is absent", async () => {
    const events = history(80, (random) => {
      const isThere = random() < 0.5;
      const inputs = { rows: random(), "has.class": 1, ...(isThere && { "has.text": 1 }) };
      return { durationSeconds: isThere ? 50 : 1, inputs };
    });
    const { verdict } = await studyOf(events, { learners: ["linear"] });
    expect(verdict.choice).toMatchObject({ featureSet: "indicators", importance: [{ feature: "has.text" }] });
    expect(verdict.choice.rae).toBeLessThan(0.01);
  });

  test.each([
    ["not predictable", (random) => ({ durationSeconds: 100 * random(), inputs: { size: random() } })],
    ["nearly constant", (random) => ({ durationSeconds: 100 + random(), inputs: { size: random() } })],
    ["nearly constant", (random) => ({ durationSeconds: 0, inputs: { size: random() } })],
    ["no features", (random) => ({ durationSeconds: 100 * random() })],
  ])("%s", async (grade, describe) => {
    const { verdict, html } = await studyOf(history(60, describe));
    expect(verdict.grade).toBe(grade);
    expect(html).not.toMatch(/NaN|undefined/);
  });

  test("the user's sets replace the usual ones", async () => {
    const { grid } = await studyOf(sorting, { sets: [["mine", ["rows", "num*"]]] });
    expect(grid).toMatchObject([{ name: "mine", features: ["numericColumns", "rows"] }]);
  });

  test.each([
    [{ sets: [["mine", ["row"]]] }, 'no column "row". It has: rows, numericColumns'],
    [{ complexity: ["M*log(N)"] }, 'the complexity term "M*log(N)": work has no column "M"'],
    [{ complexity: ["mode*N"] }, '"mode" is not a number'],
    [{ complexity: ["constructor"] }, 'no column "constructor"'],
    [{ complexity: ["k"], definitions: [["k", "k*2"]] }, 'no column "k"'],
    [{ complexity: ["2*3"] }, "must name a column"],
  ])("refuses %j", async (options, message) => {
    await expect(studyOf(sorting, options)).rejects.toThrow(message);
  });
});

describe("complexity terms", () => {
  test.each([
    ["2*N^2", 18],
    ["2^N^2", 512],
    ["-(N^2) + 10", 1],
    ["N**2/machine.vcpus - 1", 3.5],
    ["log2(8) * sqrt('odd name')", 12],
    ["N*log(0)", 0],
  ])("%s is %d", (text, value) => {
    const parameters = new Map(Object.entries({ N: 3, "machine.vcpus": 2, "odd name": 16 }));
    expect(valueAt(parse(text), parameters)).toBeCloseTo(value);
  });

  test.each([
    ["p*N*log(N)", ["p*N*log(N)", "p*N", "p*log(N)", "N*log(N)", "p", "N", "log(N)"]],
    ["3*N^2 + N/c", ["N^2", "N*(1/c)", "N", "1/c"]],
    ["N^1.5", ["N^1.5"]],
  ])("%s has its lower orders", (text, terms) => {
    expect(withLowerOrders([parse(text)]).map((term) => term.text)).toEqual(terms);
  });

  test.each(["process.exit(1)", "constructor(N)", "N; N", "N[0]", "N ? 1 : 2", "N % 2", ""])(
    "%j is refused",
    (text) => {
      expect(() => parse(text)).toThrow("only numbers, names");
    },
  );

  test("a minus before a power is refused as ambiguous", () => {
    expect(() => parse("-N^2")).toThrow("write -(a^b)");
  });

  test.each(["a*b*c*d*e*f*g*h", `${"(".repeat(40)}N${"^6)".repeat(40)}`])("%s has too many terms", (text) => {
    expect(() => withLowerOrders([parse(text)])).toThrow("more than 100 terms");
  });
});

test.each([
  [[0.9, 0.4, 0.21, 0.2, 0.2], 40],
  [[0.9, 0.2, 0.5, 0.2, 0.2], 80],
  [[0.9, 0.7, 0.5, 0.35, 0.2], null],
  [[], null],
])("the elbow of %j is %j", (raes, runs) => {
  expect(elbowOf(raes.map((rae, at) => ({ runs: 10 * 2 ** at, rae })))).toBe(runs);
});
