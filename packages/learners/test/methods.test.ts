import { describe, expect, test } from "vitest";
import {
  clustered,
  forestLearner,
  knnLearner,
  learnerNamed,
  linearLearner,
  mlpLearner,
  repTreeLearner,
} from "../src/index.ts";
import { examples, floats, predictions, relativeError, taskHistory } from "./data.ts";

const fit = (learner, { table, targets }) => learner.fit(table, targets, { seed: 1 });

describe("linear regression", () => {
  test("recovers a plane despite a repeated column, and extrapolates", () => {
    const data = examples(50, (random, x) => {
      const y = random();
      return [x, x, y, 3 * x - 20 * y + 7];
    });
    expect(fit(linearLearner(), data).predict(floats(1000, 1000, 2))).toBeCloseTo(2967, 2);
  });

  test("drops a feature that explains nothing, unless selection is off", () => {
    const data = examples(40, (_, row) => [row >> 2, row % 2, (row >> 2) + (row & 2) + 0.01 * (row % 2)]);
    const effect = (model) => model.predict(floats(5, 1)) - model.predict(floats(5, 0));
    expect(effect(fit(linearLearner(), data))).toBe(0);
    expect(effect(fit(linearLearner({ selectAttributes: false }), data))).toBeCloseTo(0.01, 6);
  });
});

test.each(["m5p", "bagged-m5p"])("%s follows a bend, and extrapolates along each arm", (name) => {
  const data = examples(1000, (_, x) => [x, Math.abs(x - 500)]);
  const model = fit(learnerNamed(name), data);
  // Smoothing pulls each arm a little towards the root's flat line.
  for (const x of [-200, 250, 750, 1200])
    expect(Math.abs(model.predict(floats(x)) / Math.abs(x - 500) - 1)).toBeLessThan(0.1);
});

test.each(["m5p", "bagged-m5p"])("%s draws no slope through runs that differ by a few bytes", (name) => {
  // Each of four files is read again and again, and a byte more happens to go with a slower machine.
  const data = examples(60, (random, row) => {
    const [gigabytes, slowness] = [1 + (row % 4) ** 2, random()];
    return [1e9 * gigabytes + Math.round(100 * slowness), 100 * gigabytes * (1 + slowness)];
  });
  const betweenTheFiles = [1.2e9, 1.8e9, 3e9, 4e9, 7e9, 9e9].map((bytes) => [bytes]);
  for (const seconds of predictions(fit(learnerNamed(name), data), betweenTheFiles)) {
    expect(seconds).toBeGreaterThan(100);
    expect(seconds).toBeLessThan(2000);
  }
});

test("the perceptron learns exclusive or, which no line can", () => {
  const data = examples(40, (_, row) => [row & 1, (row >> 1) & 1, (row ^ (row >> 1)) & 1]);
  expect(relativeError(predictions(fit(mlpLearner({ hiddenUnits: 4 }), data), data.rows), data.targets)).toBeLessThan(
    0.05,
  );
});

test("the perceptron recovers from a rate that diverges", () => {
  const data = taskHistory(60);
  const model = fit(mlpLearner({ hiddenUnits: 60, learningRate: 1, epochs: 100 }), data);
  expect(relativeError(predictions(model, data.rows), data.targets)).toBeLessThan(0.3);
});

test("the REP tree prunes noise, keeps a step and heeds maxDepth", () => {
  const data = examples(600, (random, x) => [x, (x < 300 ? 0 : 5) + random()]);
  const leafMeans = (learner) => new Set(predictions(fit(learner, data), data.rows));
  expect(leafMeans(repTreeLearner()).size).toBeLessThan(30);
  expect([...leafMeans(repTreeLearner({ maxDepth: 1 }))]).toEqual([expect.closeTo(0.5, 1), expect.closeTo(5.5, 1)]);
});

test("nearest neighbours scale each column, and count ties", () => {
  const rows = [
    [0, 0, 10],
    [2000, 0, 20],
    [1000, 1, 90],
    [4000, 1, 90],
  ];
  const model = fit(
    knnLearner({ neighbours: 1 }),
    examples(4, (_, row) => rows[row]),
  );
  expect(
    predictions(model, [
      [900, 0],
      [1000, 0],
    ]),
  ).toEqual([10, 15]);
});

describe.each(["em", "dbscan"] as const)("clustering by %s", (method) => {
  // Two far groups, in which the last column has opposite effects.
  const data = examples(200, (random, row) => {
    const usage = random();
    return [100 * (row % 2) + random(), usage, row % 2 ? usage : -usage];
  });
  const error = (learner) => relativeError(predictions(fit(learner, data), data.rows), data.targets);

  test("fits one model per cluster of the leading columns", () => {
    expect(error(clustered(linearLearner(), method, { clusterColumns: 1 }))).toBeLessThan(0.001);
  });

  test("is the plain learner when no column chooses the cluster", () => {
    expect(error(clustered(linearLearner(), method, { clusterColumns: 0 }))).toBe(error(linearLearner()));
  });

  test("passes on out-of-bag predictions, each at its row", () => {
    const { outOfBag } = fit(clustered(forestLearner({ trees: 30 }), method, { clusterColumns: 1 }), data);
    expect(relativeError(outOfBag, data.targets)).toBeLessThan(0.1);
  });
});

test("a row far from every dense cluster gets the model of all rows", () => {
  const data = examples(40, (_, row) => [row % 2, 10 * (row % 2)]);
  const model = fit(clustered(linearLearner(), "dbscan"), data);
  expect(predictions(model, [[1.2], [5]])).toEqual([10, expect.closeTo(50)]);
});
