/** The non-zero entries of a matrix's rows. Most terms are indicators, so most entries are zero. */
export interface SparseRows {
  width: number;
  /** Row `i` has the entries from `starts[i]` up to `starts[i + 1]`. */
  starts: ArrayLike<number>;
  columns: ArrayLike<number>;
  values: ArrayLike<number>;
}

export function sparseRows(columns: readonly Float64Array[], rowCount: number): SparseRows {
  let count = 0;
  for (const column of columns) for (let row = 0; row < rowCount; row++) if (column[row] !== 0) count++;
  const starts = new Int32Array(rowCount + 1);
  const rows = { width: columns.length, starts, columns: new Int32Array(count), values: new Float64Array(count) };
  let next = 0;
  for (let row = 0; row < rowCount; row++) {
    for (let column = 0; column < columns.length; column++) {
      const value = columns[column]![row]!;
      if (value === 0) continue;
      rows.columns[next] = column;
      rows.values[next++] = value;
    }
    starts[row + 1] = next;
  }
  return rows;
}

/** The lower triangle of XᵀWX. */
export function gram({ width, starts, columns, values }: SparseRows, weights: Float64Array): Float64Array {
  const product = new Float64Array(width * width);
  for (let row = 0; row < weights.length; row++) {
    const start = starts[row]!;
    for (let a = start; a < starts[row + 1]!; a++) {
      const weighted = weights[row]! * values[a]!;
      const line = columns[a]! * width;
      for (let b = start; b <= a; b++) product[line + columns[b]!]! += weighted * values[b]!;
    }
  }
  return product;
}

/** (G + diag(penalties))⁻¹ by symmetric sweeps, from and to lower triangles. */
export function penalisedInverse(gramMatrix: Float64Array, penalties: Float64Array): Float64Array {
  const width = penalties.length;
  const matrix = gramMatrix.slice();
  const pivotLine = new Float64Array(width);
  for (let i = 0; i < width; i++) matrix[i * width + i]! += penalties[i]!;
  for (let pivot = 0; pivot < width; pivot++) {
    for (let i = 0; i < width; i++) pivotLine[i] = matrix[lowerIndex(i, pivot, width)]!;
    const reciprocal = 1 / pivotLine[pivot]!;
    for (let i = 0; i < width; i++) {
      const factor = pivotLine[i]! * reciprocal;
      for (let j = 0, at = i * width; j <= i; j++, at++) matrix[at]! -= factor * pivotLine[j]!;
    }
    for (let i = 0; i < width; i++) matrix[lowerIndex(i, pivot, width)] = pivotLine[i]! * reciprocal;
    matrix[pivot * width + pivot] = -reciprocal;
  }
  for (let i = 0; i < matrix.length; i++) matrix[i] = -matrix[i]!;
  return matrix;
}

/** XᵀWy */
export function moments(rows: SparseRows, weights: Float64Array, targets: Float64Array): Float64Array {
  const { width, starts, columns, values } = rows;
  const product = new Float64Array(width);
  for (let row = 0; row < targets.length; row++) {
    const weighted = weights[row]! * targets[row]!;
    for (let at = starts[row]!; at < starts[row + 1]!; at++) product[columns[at]!]! += weighted * values[at]!;
  }
  return product;
}

/** The coefficients, from the penalised inverse and the moments. */
export function solve(inverse: Float64Array, vector: Float64Array): Float64Array {
  const width = vector.length;
  const solution = new Float64Array(width);
  for (let i = 0; i < width; i++) {
    for (let j = 0; j < width; j++) solution[i]! += inverse[lowerIndex(i, j, width)]! * vector[j]!;
  }
  return solution;
}

export function multiply({ starts, columns, values }: SparseRows, coefficients: Float64Array): Float64Array {
  const products = new Float64Array(starts.length - 1);
  for (let row = 0; row < products.length; row++) {
    for (let at = starts[row]!; at < starts[row + 1]!; at++)
      products[row]! += values[at]! * coefficients[columns[at]!]!;
  }
  return products;
}

/** xᵀ · inverse · x for each row: how unsure the fit is there, in units of the noise variance. */
export function uncertainties({ width, starts, columns, values }: SparseRows, inverse: Float64Array): Float64Array {
  const results = new Float64Array(starts.length - 1);
  for (let row = 0; row < results.length; row++) {
    const start = starts[row]!;
    for (let a = start; a < starts[row + 1]!; a++) {
      const line = columns[a]! * width;
      let inner = 0;
      for (let b = start; b < a; b++) inner += inverse[line + columns[b]!]! * values[b]!;
      results[row]! += values[a]! * (2 * inner + inverse[line + columns[a]!]! * values[a]!);
    }
  }
  return results;
}

function lowerIndex(i: number, j: number, width: number): number {
  return i >= j ? i * width + j : j * width + i;
}
