import { type ColumnKind, type Regressor, seededRandom, type Table } from "../src/index.ts";

export function tableOf(rows: number[][], kinds: ColumnKind[] = rows[0].map(() => "number")): Table {
  return {
    rowCount: rows.length,
    kinds,
    columns: kinds.map((_, column) => Float64Array.from(rows, (row) => row[column])),
  };
}

export function floats(...values: number[]): Float64Array {
  return Float64Array.from(values);
}

/** Rows made by `makeRow`, with the target last. */
export function examples(
  count: number,
  makeRow: (random: () => number, index: number) => number[],
  kinds?: ColumnKind[],
  seed = 1,
) {
  const random = seededRandom(seed);
  const made = Array.from({ length: count }, (_, index) => makeRow(random, index));
  const rows = made.map((row) => row.slice(0, -1));
  return { rows, table: tableOf(rows, kinds), targets: Float64Array.from(made, (row) => row.at(-1)) };
}

/** A task whose time follows its input's size and its machine, beside an irrelevant column with gaps. */
export function taskHistory(count: number, seed = 1) {
  return examples(
    count,
    (random) => {
      const bytes = 1e9 * random();
      const machine = Math.floor(3 * random());
      return [bytes, machine, random() < 0.2 ? NaN : random(), bytes / 1e7 + [20, 80, 0][machine] + random()];
    },
    ["number", "label", "number"],
    seed,
  );
}

export function predictions(model: Regressor, rows: number[][]): number[] {
  return rows.map((row) => model.predict(Float64Array.from(row)));
}

export function mean(values: ArrayLike<number>): number {
  return Array.from(values).reduce((sum, value) => sum + value) / values.length;
}

export function relativeError(predicted: ArrayLike<number>, targets: Float64Array): number {
  const centre = mean(targets);
  const error = mean(targets.map((target, row) => Math.abs(target - predicted[row])));
  return error / mean(targets.map((target) => Math.abs(target - centre)));
}
