import { describe, expect, test } from "vitest";
import { pack } from "../src/binary.ts";
import { Forest, fitForest, fitQuantileForest, mlRandomForestLearner, QuantileForest } from "../src/index.ts";
import { examples, floats, mean, predictions, relativeError, taskHistory } from "./data.ts";

const options = { seed: 1, trees: 30 };

function quantiles(forest: QuantileForest, row: number[], levels: number[]): number[] {
  const out = new Float64Array(levels.length);
  forest.quantiles(floats(...row), levels, out);
  return [...out];
}

describe("splits", () => {
  test("fall midway between the values in the node, not those in the column", () => {
    const rows = [
      [0, 10, 0],
      [0, 20, 1],
      [1, 11, 100],
      [1, 19, 100],
      [1, 9, 100],
      [1, 21, 100],
    ];
    const { table, targets } = examples(120, (_, index) => rows[index % rows.length]);
    expect(
      predictions(fitForest(table, targets, options), [
        [0, 14.9],
        [0, 15.1],
      ]),
    ).toEqual([0, 1]);
  });

  test.each([
    ["the low end of a heavy tail", (index) => 1.03 ** index],
    ["values that single precision cannot tell apart", (index) => 1.7e12 + index],
  ])("resolve %s", (_, valueAt) => {
    const { table, targets } = examples(2000, (_, index) => [valueAt(index), Number(index >= 20 && index < 30)]);
    const forest = Forest.load(fitForest(table, targets, options).save());
    expect(predictions(forest, [[valueAt(14)], [valueAt(25)], [valueAt(35)]])).toEqual([0, 1, 0]);
  });

  test("group hundreds of labels by target, and send an unknown one with the majority", () => {
    const { table, targets } = examples(6000, (_, index) => [index % 300, index % 3 ? 5 : 50], ["label"]);
    const forest = fitForest(table, targets, { ...options, minLeafRows: 500 });
    expect(predictions(forest, [[0], [1], [297], [299], [300], [NaN]])).toEqual([50, 5, 50, 5, 5, 5]);
  });

  test.each([
    ["low values", 1],
    ["high values", 9],
    ["neither", 30],
  ])("learn that missing values behave like %s", (_, target) => {
    for (const kind of ["number", "label"] as const) {
      const rows = [
        [0, 1],
        [1, 9],
        [NaN, target],
      ];
      const { table, targets } = examples(90, (_, index) => rows[index % 3], [kind]);
      expect(predictions(fitForest(table, targets, options), [[0], [1], [NaN]])).toEqual([1, 9, target]);
    }
  });

  test.each([20, 80])("send a missing value, if none was seen, to the heavier side of a step at %i", (step) => {
    const { table, targets } = examples(100, (_, index) => [index, Number(index >= step)]);
    expect(fitForest(table, targets, options).predict(floats(NaN))).toBe(Number(step < 50));
  });

  test("are spread evenly over a gap when thresholds are random", () => {
    const { table, targets } = examples(40, (_, index) => [index % 2, index % 2]);
    const forest = fitForest(table, targets, { seed: 1, trees: 1000, randomThresholds: true });
    for (const value of [0.2, 0.5, 0.8]) expect(forest.predict(floats(value))).toBeCloseTo(value, 1);
  });

  test("leave no leaf under minLeafRows", () => {
    const { table, targets, rows } = taskHistory(200);
    const leafMeans = predictions(fitForest(table, targets, { seed: 1, trees: 1, minLeafRows: 15 }), rows);
    const sizes = [...new Set(leafMeans)].map((leaf) => leafMeans.filter((value) => value === leaf).length);
    expect(sizes.length).toBeGreaterThan(3);
    expect(Math.min(...sizes)).toBeGreaterThanOrEqual(15);
  });
});

test("is no less accurate than ml-random-forest", () => {
  // Every column matters alike: the peer breaks ties by column order, which would reward a lucky one.
  const makeRow = (random) => {
    const [a, b, c] = [random(), random(), random()];
    return [a, b, c, a * b + b * c + c * a + 0.1 * random()];
  };
  const [{ table, targets }, unseen] = [examples(150, makeRow), examples(500, makeRow, undefined, 2)];
  const error = (model) => relativeError(predictions(model, unseen.rows), unseen.targets);
  const peer = mlRandomForestLearner(options).fit(table, targets, options);
  expect(error(fitForest(table, targets, options))).toBeLessThan(1.1 * error(peer));
});

test("out-of-bag predictions have not seen their rows", () => {
  const { table, targets, rows } = examples(400, (random) => [random(), random(), random()]);
  const { forest, outOfBag } = fitQuantileForest(table, targets, options);
  expect(relativeError(predictions(forest, rows), targets)).toBeLessThan(0.5);
  expect(relativeError(forest.outOfBag, targets)).toBeGreaterThan(0.95);
  expect(relativeError(outOfBag([0.5])[0], targets)).toBeGreaterThan(0.95);

  const lone = examples(1, () => [1, 1]);
  const fit = fitQuantileForest(lone.table, lone.targets, options);
  expect([fit.forest.outOfBag[0], fit.outOfBag([0.5])[0][0]]).toEqual([NaN, NaN]);
});

describe("quantiles", () => {
  test("follow noise that grows with the input, and survive saving", () => {
    const { table, targets } = examples(2000, (random, index) => [index, index * random()]);
    const { forest, outOfBag } = fitQuantileForest(table, targets, { ...options, minLeafRows: 20 });
    const [low, high] = outOfBag([0.1, 0.9]);
    expect(mean(targets.map((target, row) => Number(target >= low[row] && target <= high[row])))).toBeCloseTo(0.8, 1);
    const loaded = QuantileForest.load(forest.save());
    for (const input of [300, 1500]) {
      const levels = [0, 0.1, 0.9, 1];
      const found = quantiles(forest, [input], levels);
      for (const [i, level] of levels.entries()) expect(Math.abs(found[i] / input - level)).toBeLessThan(0.2);
      expect(quantiles(loaded, [input], levels)).toEqual(found);
    }
  });

  test("keep the weighted tails of a leaf of thousands of tied rows", () => {
    const { table, targets } = examples(5000, (_, index) => [1, index / 5000]);
    // Weights in proportion to the value make the quantile the square root of the level.
    const { forest } = fitQuantileForest(table, targets, { seed: 1, weights: targets });
    const levels = [0.01, 0.5, 0.99];
    const found = quantiles(forest, [1], levels);
    for (const [i, level] of levels.entries()) expect(Math.abs(found[i] - Math.sqrt(level))).toBeLessThan(0.02);
  });

  test("are taken over leafValues, while the mean is of the targets", () => {
    const { table, targets } = examples(40, (_, index) => [index % 2, index % 2]);
    const { forest } = fitQuantileForest(table, targets, { ...options, leafValues: targets.map((value) => 7 - value) });
    expect([forest.predict(floats(1)), ...quantiles(forest, [1], [0.05, 0.95])]).toEqual([1, 6, 6]);
  });
});

test("a saved tree takes under 4 bytes per training row", () => {
  const { table, targets } = taskHistory(5000);
  const { forest } = fitQuantileForest(table, targets, { ...options, minLeafRows: 3 });
  expect(forest.save().length).toBeLessThan(4 * 5000 * options.trees);
});

test.each([
  ["format version 2", 2, [[0], [1], []]],
  ["ends early", 1, [[0], [1]]],
  ["wrong length", 1, [[0], [1, 2], []]],
  ["a tree is incomplete", 1, [[4, 0], [1, 1], []]],
  [
    "a node is malformed",
    1,
    [
      [6, 0, 0],
      [0, 1, 1],
      [5, 1],
    ],
  ],
])("loading refuses a well-checksummed forest: %s", (message, version, lists) => {
  expect(() => Forest.load(pack({ name: "forest", version }, lists))).toThrow(message);
});

test.each([{ trees: 0 }, { minLeafRows: 1.5 }, { featureFraction: 0 }])("refuses the setting %o", (setting) => {
  const { table, targets } = taskHistory(5);
  expect(() => fitForest(table, targets, { seed: 1, ...setting })).toThrow(`${Object.keys(setting)[0]} must be`);
});

test("a forest's first trees are the forest that its seed grows with fewer", () => {
  const targets = Float64Array.from({ length: 200 }, (_, row) => Math.sin(row) + row / 50);
  const table = { rowCount: 200, kinds: ["number" as const], columns: [targets.map((_, row) => row % 70)] };
  const grown = (trees: number) => fitQuantileForest(table, targets, { seed: 1, trees }).forest;
  expect(grown(30).firstTrees(7).save()).toEqual(grown(7).save());
  expect(grown(7).firstTrees(30).save()).toEqual(grown(7).save());
});
