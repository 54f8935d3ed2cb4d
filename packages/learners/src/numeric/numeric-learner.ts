import { type Format, type Numbers, pack, Unpacker } from "../binary.ts";
import type { Learner, Regressor } from "../learner.ts";
import { type Random, seededRandom } from "../random.ts";
import { checkedWeights, extent, pick, pickRows, weightedMean, weightedRows } from "../training-data.ts";
import { Encoding, type LabelCoding } from "./encoding.ts";

/** At least one feature, no missing values, positive weights, and targets that span 0..1. */
export interface Examples {
  width: number;
  rows: Float64Array[];
  targets: Float64Array;
  weights: Float64Array;
}

export interface NumericModel {
  predict(features: Float64Array): number;
  lists(): Numbers[];
}

export interface NumericMethod {
  format: Format;
  labels: LabelCoding;
  fit(examples: Examples, random: Random): NumericModel;
  read(saved: Unpacker, width: number): NumericModel;
}

/** Makes a learner of a method that knows only plain numbers: checks, encodes, scales, saves and loads for it. */
export function numericLearner(method: NumericMethod): Learner {
  /** With nothing to learn, `scale` is 0 and there is no model. */
  const regressor = (encoding: Encoding, offset: number, scale: number, model?: NumericModel): Regressor => ({
    predict: (row) => offset + scale * (model?.predict(encoding.row(row)) ?? 0),
    save: () => pack(method.format, [...encoding.lists(), [offset], [scale], ...(model?.lists() ?? [])]),
  });
  return {
    name: method.format.name,
    fit(wholeTable, allTargets, options) {
      const allWeights = checkedWeights(wholeTable, allTargets, options.weights);
      const kept = weightedRows(allWeights);
      const table = pickRows(wholeTable, kept);
      const targets = pick(allTargets, kept);
      const weights = pick(allWeights, kept);
      const encoding = Encoding.fit(table, targets, weights, method.labels);
      const { min, max } = extent(targets);
      if (min === max) return regressor(encoding, min, 0);
      if (encoding.width === 0) return regressor(encoding, weightedMean(targets, weights), 0);
      const scaled = targets.map((target) => (target - min) / (max - min));
      const examples = { width: encoding.width, rows: encoding.rows(table), targets: scaled, weights };
      return regressor(encoding, min, max - min, method.fit(examples, seededRandom(options.seed)));
    },
    load(bytes) {
      const saved = new Unpacker(method.format, bytes);
      const encoding = Encoding.read(saved);
      const offset = saved.number();
      const scale = saved.number();
      return regressor(encoding, offset, scale, scale === 0 ? undefined : method.read(saved, encoding.width));
    },
  };
}

export function pickExamples({ width, rows, targets, weights }: Examples, picked: readonly number[]): Examples {
  return {
    width,
    rows: picked.map((row) => rows[row]!),
    targets: pick(targets, picked),
    weights: pick(weights, picked),
  };
}

/** Rows of equal width as one list, for saving. */
export function joinRows(rows: readonly Float64Array[]): number[] {
  return rows.flatMap((row) => [...row]);
}

export function readRows(saved: Unpacker, width: number, rowCount: number): Float64Array[] {
  const values = saved.finiteFloats(width * rowCount);
  return Array.from({ length: rowCount }, (_, row) => values.subarray(row * width, (row + 1) * width));
}
