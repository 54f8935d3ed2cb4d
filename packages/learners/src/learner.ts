/** A `label` column holds codes 0, 1, 2… with no order. In either kind, NaN is a missing value. */
export type ColumnKind = "number" | "label";

/** Training data, by column. Learners never change it. */
export interface Table {
  rowCount: number;
  kinds: readonly ColumnKind[];
  columns: readonly Float64Array[];
}

export interface FitOptions {
  seed: number;
  /** Relative importance of each row; 1 for all when absent. */
  weights?: Float64Array;
}

export interface Regressor {
  /** `row` has one value per column of the training table. */
  predict(row: Float64Array): number;
  /** A versioned form that the learner's `load` reads back to equal predictions. */
  save(): Uint8Array;
  /** On a freshly fitted ensemble: each training row as predicted by the members that did not see it, or NaN. */
  readonly outOfBag?: Float64Array;
}

export interface Learner {
  name: string;
  fit(table: Table, targets: Float64Array, options: FitOptions): Regressor;
  load(bytes: Uint8Array): Regressor;
}
