import { goesLeft, type Split } from "./trees.ts";

/**
 * A tree's rows, listed once per column in that column's order, with missing values last. A node owns the same range
 * of every list. Columns are sorted once and splits keep the order, so the exact best split is one pass away.
 */
export class SortedRows {
  /** The rows in their original order. */
  readonly rows: Int32Array;
  /** The columns that hold more than one value. Only these have a list. */
  readonly varying: number[] = [];
  readonly byColumn: Int32Array[] = [];
  readonly columns: readonly Float64Array[];
  readonly #allByColumn: Int32Array[] = [];
  /** Per row, 1 or 0: counted, not branched on, because the branch could not be predicted. */
  readonly #marks: Uint8Array;
  readonly #rightRows: Int32Array;

  constructor(columns: readonly Float64Array[], rowCount: number) {
    this.columns = columns;
    this.rows = new Int32Array(rowCount);
    this.#marks = new Uint8Array(rowCount);
    this.#rightRows = new Int32Array(rowCount);
    for (const [column, values] of columns.entries()) {
      const varies = values.some((value) => !isSame(value, values[0]!));
      if (varies) this.varying.push(column);
      this.#allByColumn.push(new Int32Array(varies ? ascendingRows(values) : []));
      this.byColumn.push(new Int32Array(varies ? rowCount : 0));
    }
  }

  /** Starts a tree on the rows of positive weight, and returns their number. */
  select(weights: Float64Array): number {
    const marks = this.#marks;
    let size = 0;
    for (let row = 0; row < weights.length; row++) {
      marks[row] = Number(weights[row]! > 0);
      this.rows[size] = row;
      size += marks[row]!;
    }
    for (const column of this.varying) {
      const all = this.#allByColumn[column]!;
      const selected = this.byColumn[column]!;
      for (let from = 0, to = 0; to < size; from++) {
        const row = all[from]!;
        selected[to] = row;
        to += marks[row]!;
      }
    }
    return size;
  }

  /** Ask this before reading a node's range of a column's list. */
  varies(column: number, start: number, end: number): boolean {
    const values = this.columns[column]!;
    const order = this.byColumn[column]!;
    return !isSame(values[order[start]!]!, values[order[end - 1]!]!);
  }

  /** Returns where the right child starts. Children of fewer than `fewestToSplit` rows may keep only `rows`. */
  partition(split: Split, start: number, end: number, fewestToSplit: number): number {
    const { rows, varying } = this;
    const marks = this.#marks;
    const values = this.columns[split.column]!;
    for (let i = start; i < end; i++) marks[rows[i]!] = Number(goesLeft(split, values[rows[i]!]!));
    const middle = this.#moveMarkedFirst(rows, start, end);
    if (middle - start < fewestToSplit && end - middle < fewestToSplit) return middle;
    for (let i = 0; i < varying.length; i++) {
      // A range that holds one value is left as it is: any part of it still shows that the column does not vary.
      if (this.varies(varying[i]!, start, end)) this.#moveMarkedFirst(this.byColumn[varying[i]!]!, start, end);
    }
    return middle;
  }

  #moveMarkedFirst(list: Int32Array, start: number, end: number): number {
    const marks = this.#marks;
    const rightRows = this.#rightRows;
    let middle = start;
    for (let i = start; i < end; i++) {
      const row = list[i]!;
      list[middle] = row;
      rightRows[i - middle] = row;
      middle += marks[row]!;
    }
    for (let i = middle; i < end; i++) list[i] = rightRows[i - middle]!;
    return middle;
  }
}

/** Row numbers by ascending value, missing values last. */
export function ascendingRows(values: Float64Array): number[] {
  const present: number[] = [];
  const missing: number[] = [];
  for (let row = 0; row < values.length; row++) (Number.isNaN(values[row]) ? missing : present).push(row);
  return present.sort((a, b) => (values[a]! < values[b]! ? -1 : Number(values[a]! > values[b]!))).concat(missing);
}

export function isSame(a: number, b: number): boolean {
  return a === b || (Number.isNaN(a) && Number.isNaN(b));
}
