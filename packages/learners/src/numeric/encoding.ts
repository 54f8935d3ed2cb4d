import type { Numbers, Unpacker } from "../binary.ts";
import type { Table } from "../learner.ts";
import { extent, weightedMean } from "../training-data.ts";

/**
 * `one-hot` gives each label a feature. `ordered` sorts the labels by mean target and gives each cut of that order a
 * feature, as M5 does, so that one split or coefficient covers a group of labels.
 */
export type LabelCoding = "one-hot" | "ordered";

/** Labels kept per column, by weight. The others count as missing: dense learners slow with every feature. */
const MAX_LABELS = 64;
/** Puts two different labels at distance 1, like the two ends of a number's range. */
const INDICATOR = Math.SQRT1_2;

/** A number, scaled from `min`..`max` to 0..1, or an indicator of the labels at positions `min` to `max`. */
interface Feature {
  column: number;
  min: number;
  max: number;
  /** Stands in for a missing value, an infinite one and an unknown label. */
  mean: number;
}

/** Turns rows into complete numeric features on a common scale. Columns that never vary are dropped. */
export class Encoding {
  readonly #features: Feature[];
  /** Per column: its labels, or none for a number. */
  readonly #labels: Float64Array[];

  private constructor(features: Feature[], labels: Float64Array[]) {
    this.#features = features;
    this.#labels = labels;
  }

  /** Every weight must be positive. */
  static fit({ columns, kinds }: Table, targets: Float64Array, weights: Float64Array, coding: LabelCoding): Encoding {
    const labels = columns.map((values, column) =>
      kinds[column] === "label" ? labelsByMean(values, targets, weights) : new Float64Array(),
    );
    const features = columns.flatMap((values, column) => {
      const known = labels[column]!;
      const ranges = kinds[column] === "label" ? labelRanges(known.length, coding) : numberRanges(values);
      return ranges.map((range) => {
        const feature = { column, ...range, mean: NaN };
        const encoded = values.map((value) => featureValue(feature, known, value));
        return { ...feature, mean: weightedMean(encoded, weights) };
      });
    });
    return new Encoding(features, labels);
  }

  static read(saved: Unpacker): Encoding {
    const labels = Array.from(saved.integers(), (count) => saved.floats(count));
    const columns = saved.integers();
    const [mins, maxes, means] = [0, 1, 2].map(() => saved.finiteFloats(columns.length));
    saved.check(
      columns.every((column) => column in labels),
      "a feature names no column",
    );
    const features = Array.from(columns, (column, i) => ({
      column,
      min: mins![i]!,
      max: maxes![i]!,
      mean: means![i]!,
    }));
    return new Encoding(features, labels);
  }

  lists(): Numbers[] {
    const fields = (["column", "min", "max", "mean"] as const).map((field) =>
      this.#features.map((each) => each[field]),
    );
    return [this.#labels.map(({ length }) => length), ...this.#labels, ...fields];
  }

  get width(): number {
    return this.#features.length;
  }

  row(values: Float64Array): Float64Array {
    return this.#encode((column) => values[column]!);
  }

  rows({ rowCount, columns }: Table): Float64Array[] {
    return Array.from({ length: rowCount }, (_, row) => this.#encode((column) => columns[column]![row]!));
  }

  #encode(valueOf: (column: number) => number): Float64Array {
    const encoded = new Float64Array(this.width);
    for (const [index, feature] of this.#features.entries()) {
      encoded[index] = featureValue(feature, this.#labels[feature.column]!, valueOf(feature.column));
    }
    return encoded;
  }
}

function featureValue({ min, max, mean }: Feature, labels: Float64Array, value: number): number {
  if (labels.length === 0) {
    const scaled = (value - min) / (max - min);
    return Number.isFinite(scaled) ? scaled : mean;
  }
  const position = labels.indexOf(value);
  if (position < 0) return mean;
  return position >= min && position <= max ? INDICATOR : 0;
}

function numberRanges(values: Float64Array): { min: number; max: number }[] {
  const range = extent(values);
  return range.min < range.max ? [range] : [];
}

function labelRanges(labelCount: number, coding: LabelCoding): { min: number; max: number }[] {
  if (labelCount < 2) return [];
  if (coding === "one-hot") return Array.from({ length: labelCount }, (_, label) => ({ min: label, max: label }));
  return Array.from({ length: labelCount - 1 }, (_, label) => ({ min: label + 1, max: labelCount }));
}

function labelsByMean(values: Float64Array, targets: Float64Array, weights: Float64Array): Float64Array {
  const totals = new Map<number, { label: number; weight: number; sum: number }>();
  for (const [row, label] of values.entries()) {
    if (Number.isNaN(label)) continue;
    const total = totals.get(label) ?? { label, weight: 0, sum: 0 };
    total.weight += weights[row]!;
    total.sum += weights[row]! * targets[row]!;
    totals.set(label, total);
  }
  const kept = [...totals.values()].sort((a, b) => b.weight - a.weight).slice(0, MAX_LABELS);
  kept.sort((a, b) => a.sum / a.weight - b.sum / b.weight);
  return Float64Array.from(kept, ({ label }) => label);
}

export function squaredDistance(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i]! - b[i]!) * (a[i]! - b[i]!);
  return sum;
}
