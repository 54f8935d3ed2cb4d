import type { Learner } from "../learner.ts";
import { checkCount } from "../training-data.ts";
import { squaredDistance } from "./encoding.ts";
import { type Examples, joinRows, type NumericModel, numericLearner, readRows } from "./numeric-learner.ts";

export interface KnnSettings {
  /** 5 by default. */
  neighbours?: number;
}

/** Distances that differ only by rounding are ties. */
const TIE_MARGIN = 1 + 1e-12;

/** k nearest neighbours, as in Weka's IBk: rows that tie with the farthest neighbour count too. */
export function knnLearner({ neighbours = 5 }: KnnSettings = {}): Learner {
  checkCount("neighbours", neighbours);
  return numericLearner({
    format: { name: "knn", version: 1 },
    labels: "one-hot",
    fit: (examples) => knnModel(examples, Math.min(neighbours, examples.rows.length)),
    read(saved, width) {
      const count = saved.number();
      const targets = saved.finiteFloats();
      const weights = saved.finiteFloats(targets.length);
      saved.check(count - 1 in targets, "it has fewer rows than neighbours");
      return knnModel({ width, targets, weights, rows: readRows(saved, width, targets.length) }, count);
    },
  });
}

function knnModel({ rows, targets, weights }: Examples, count: number): NumericModel {
  const distances = new Float64Array(rows.length);
  const nearest = new Float64Array(count);
  return {
    predict(features) {
      nearest.fill(Infinity);
      for (let row = 0; row < rows.length; row++) {
        const distance = squaredDistance(rows[row]!, features);
        distances[row] = distance;
        if (distance >= nearest[count - 1]!) continue;
        nearest[count - 1] = distance;
        nearest.sort();
      }
      const reach = nearest[count - 1]! * TIE_MARGIN;
      let sum = 0;
      let weight = 0;
      for (let row = 0; row < rows.length; row++) {
        if (distances[row]! > reach) continue;
        sum += weights[row]! * targets[row]!;
        weight += weights[row]!;
      }
      return sum / weight;
    },
    lists: () => [[count], targets, weights, joinRows(rows)],
  };
}
