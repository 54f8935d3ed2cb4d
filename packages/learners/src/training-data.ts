import type { Table } from "./learner.ts";

/** Refuses data that no learner can fit, and returns each row's weight, scaled so that the largest is 1. */
export function checkedWeights(table: Table, targets: Float64Array, weights?: Float64Array): Float64Array {
  const { rowCount, columns, kinds } = table;
  if (rowCount < 1) throw new RangeError("Cannot fit a table with no rows");
  if (kinds.length !== columns.length) {
    throw new RangeError(`The table has ${columns.length} columns but ${kinds.length} column kinds`);
  }
  for (const [index, column] of columns.entries()) checkLength(`Column ${index}`, column, rowCount);
  checkFinite("targets", targets, rowCount);
  const span = extent(targets);
  if (span.max - span.min === Infinity) throw new RangeError("targets lie too far apart to be subtracted");
  if (!weights) return new Float64Array(rowCount).fill(1);
  checkFinite("weights", weights, rowCount);
  const { min, max } = extent(weights);
  if (min < 0 || max === 0) throw new RangeError("weights must not be negative, and at least one must be positive");
  return weights.map((weight) => weight / max);
}

export function checkFinite(name: string, values: Float64Array, rowCount: number): void {
  checkLength(name, values, rowCount);
  const row = values.findIndex((value) => !Number.isFinite(value));
  if (row >= 0) throw new RangeError(`${name} must be finite, but row ${row} holds ${values[row]}`);
}

export function checkCount(name: string, value: number, least = 1): void {
  if (!Number.isInteger(value) || value < least) {
    throw new RangeError(`${name} must be a whole number of at least ${least}, not ${value}`);
  }
}

export function checkRange(name: string, value: number, least: number, most: number): void {
  if (!(value >= least && value <= most))
    throw new RangeError(`${name} must be from ${least} to ${most}, not ${value}`);
}

function checkLength(name: string, values: Float64Array, rowCount: number): void {
  if (values.length !== rowCount) throw new RangeError(`${name} has ${values.length} values for ${rowCount} rows`);
}

/** The least and greatest finite value. */
export function extent(values: Float64Array): { min: number; max: number } {
  let min = Infinity;
  let max = -Infinity;
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max };
}

/** The rows that count: those with a positive weight. */
export function weightedRows(weights: Float64Array): number[] {
  return [...weights.keys()].filter((row) => weights[row]! > 0);
}

/** The table's values, one row after another. */
export function rowMajor({ rowCount, columns }: Table): Float64Array {
  const values = new Float64Array(rowCount * columns.length);
  for (const [index, column] of columns.entries()) {
    for (let row = 0; row < rowCount; row++) values[row * columns.length + index] = column[row]!;
  }
  return values;
}

export function pick(values: Float64Array, rows: readonly number[]): Float64Array {
  return new Float64Array(rows.length).map((_, index) => values[rows[index]!]!);
}

export function pickRows({ kinds, columns }: Table, rows: readonly number[]): Table {
  return { rowCount: rows.length, kinds, columns: columns.map((column) => pick(column, rows)) };
}

/** Ignores missing values. */
export function weightedMean(values: Float64Array, weights: Float64Array): number {
  let sum = 0;
  let weight = 0;
  for (let row = 0; row < values.length; row++) {
    if (Number.isNaN(values[row])) continue;
    sum += weights[row]! * values[row]!;
    weight += weights[row]!;
  }
  return sum / weight;
}
