import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { clustered, forestLearner, LEARNER_NAMES, learnerNamed, mlRandomForestLearner } from "../src/index.ts";
import { examples, floats, predictions, relativeError, tableOf, taskHistory } from "./data.ts";

const learners = [
  ...LEARNER_NAMES.map((name) =>
    name === "ml-random-forest" ? mlRandomForestLearner({ trees: 5 }) : learnerNamed(name),
  ),
  clustered(learnerNamed("linear"), "em"),
  clustered(forestLearner({ trees: 10, randomThresholds: true, featureFraction: 0.5 }), "dbscan"),
];

const history = taskHistory(120);
const unseen = taskHistory(60, 2);
const oddRows = [
  [NaN, NaN, NaN],
  [5e8, 99, 0.5],
  [Infinity, 1, -Infinity],
  [-1e15, 0, 1e15],
];

test("an unknown name is refused with the choices", () => {
  expect(() => learnerNamed("constructor")).toThrow(/"constructor".*forest, ml-random-forest, linear, mlp/);
});

describe.each(learners)("$name", (learner) => {
  const fit = (table, targets, weights?) => learner.fit(table, targets, { seed: 7, weights });
  const model = fit(history.table, history.targets);

  test("learns from numbers and labels", () => {
    expect(relativeError(predictions(model, unseen.rows), unseen.targets)).toBeLessThan(0.3);
  });

  test("answers for missing, infinite and unseen values", () => {
    expect(predictions(model, oddRows).every(Number.isFinite)).toBe(true);
  });

  test("gives the same bytes for the same seed", () => {
    expect(Buffer.from(fit(history.table, history.targets).save()).equals(model.save())).toBe(true);
  });

  test("loads to equal predictions, from bytes at any offset", () => {
    const loaded = learner.load(Buffer.concat([Buffer.alloc(1), model.save()]).subarray(1));
    const rows = [...unseen.rows, ...oddRows];
    expect(predictions(loaded, rows)).toEqual(predictions(model, rows));
  });

  test("refuses damaged bytes, and another learner's", () => {
    const bytes = model.save();
    const flipped = bytes.with(bytes.length >> 1, bytes[bytes.length >> 1] ^ 1);
    const foreign = learnerNamed(learner.name === "knn" ? "linear" : "knn").fit(history.table, history.targets, {
      seed: 1,
    });
    for (const bad of [new Uint8Array(), bytes.subarray(0, -1), flipped, foreign.save()]) {
      expect(() => learner.load(bad)).toThrow(`Cannot load the ${learner.name}`);
    }
  });

  test("neither changes its input nor depends on it afterwards", () => {
    const input = {
      ...taskHistory(30),
      weights: new Float64Array(30).map((_, row) => row % 3),
      row: floats(1, 2, NaN),
    };
    const before = structuredClone(input);
    const fitted = fit(input.table, input.targets, input.weights);
    const predicted = fitted.predict(input.row);
    expect(input).toEqual(before);
    for (const values of [...input.table.columns, input.targets, input.weights]) values.fill(0);
    expect(fitted.predict(input.row)).toBe(predicted);
  });

  test("ignores rows of no weight, and leans to heavy ones", () => {
    const { table, targets } = examples(80, (_, row) => [(row >> 1) % 2, row % 2 ? 100 : 10]);
    const oddRowsAt = (weight) => targets.map((_, row) => (row % 2 ? weight : 1));
    expect(fit(table, targets, oddRowsAt(0)).predict(floats(1))).toBeCloseTo(10);
    expect(fit(table, targets, oddRowsAt(50)).predict(floats(1))).toBeGreaterThan(85);
  });

  test.each([
    ["one row", [[1, 2]], [12.5]],
    ["equal targets", [[1], [2], [3]], [12.5, 12.5, 12.5]],
  ])("is exact on %s", (_, rows, targets) => {
    expect(predictions(fit(tableOf(rows), floats(...targets)), [[9, 9]])).toEqual([12.5]);
  });

  test.each([
    ["no columns", []],
    ["constant columns", [3, 3]],
    ["wholly missing columns", [NaN, NaN]],
  ])("predicts about the mean from %s", (_, row) => {
    const { table, targets } = examples(60, (_, index) => [...row, index % 2 ? 11 : 9]);
    expect(Math.abs(learner.load(fit(table, targets).save()).predict(floats(...row)) - 10)).toBeLessThan(0.3);
  });

  test("stays finite and reloads on any small table", () => {
    const value = fc.constantFrom(
      0,
      -0,
      1,
      2,
      0.1,
      0.1 + 2 ** -56,
      1e-30,
      -1e308,
      1e18,
      1e308,
      NaN,
      Infinity,
      -Infinity,
    );
    const example = fc.record({
      row: fc.tuple(value, fc.constantFrom(0, 1, 2, 500, NaN), value),
      target: fc.constantFrom(0, 1, -3, 1e-9, 1e15),
      weight: fc.constantFrom(1, 1, 1e-40, 1e6),
    });
    const property = fc.property(fc.array(example, { minLength: 1, maxLength: 25, size: "max" }), (drawn) => {
      const rows = drawn.map(({ row }) => row);
      const [targets, weights] = ["target", "weight"].map((key) => Float64Array.from(drawn, (each) => each[key]));
      const fitted = fit(tableOf(rows, ["number", "label", "number"]), targets, weights);
      const predicted = predictions(fitted, rows);
      expect(predicted.every(Number.isFinite)).toBe(true);
      expect(predictions(learner.load(fitted.save()), rows)).toEqual(predicted);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("names what is wrong with bad data", () => {
    const table = tableOf([[1], [2]]);
    expect(() => fit(tableOf([], ["number"]), floats())).toThrow("no rows");
    expect(() => fit(table, floats(1))).toThrow("targets has 1 values for 2 rows");
    expect(() => fit(table, floats(1, NaN))).toThrow("row 1 holds NaN");
    expect(() => fit(table, floats(-1e308, 1e308))).toThrow("too far apart");
    expect(() => fit(table, floats(1, 2), floats(1, -1))).toThrow("weights must not be negative");
    expect(() => fit(table, floats(1, 2), floats(0, 0))).toThrow("at least one must be positive");
  });
});
