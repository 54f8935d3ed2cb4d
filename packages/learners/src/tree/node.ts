/** Keeps a side's weight, when found by subtraction, above zero even if it is lost in rounding. */
const WEIGHT_MARGIN = 1 + 1e-12;

/** The node being split: a range of the sorted rows, with its targets measured from their mean. */
export class Node {
  start = 0;
  end = 0;
  weight = NaN;
  mean = NaN;
  variance = NaN;
  /** Per row of the table. */
  readonly weights: Float64Array;
  /** Per row of the node: weight × (target − mean). */
  readonly deviations: Float64Array;
  readonly #targets: Float64Array;

  constructor(targets: Float64Array, weights: Float64Array) {
    this.#targets = targets;
    this.weights = weights;
    this.deviations = new Float64Array(targets.length);
  }

  moveTo(rows: Int32Array, start: number, end: number): void {
    const { weights, deviations } = this;
    const targets = this.#targets;
    // Measured from one of the targets, equal targets have an exact mean and no variance.
    const origin = targets[rows[start]!]!;
    let weight = 0;
    let sum = 0;
    for (let i = start; i < end; i++) {
      const row = rows[i]!;
      weight += weights[row]!;
      sum += weights[row]! * (targets[row]! - origin);
    }
    const mean = origin + sum / weight;
    let squares = 0;
    for (let i = start; i < end; i++) {
      const row = rows[i]!;
      const offset = targets[row]! - mean;
      const deviation = weights[row]! * offset;
      deviations[row] = deviation;
      squares += deviation * offset;
    }
    this.start = start;
    this.end = end;
    this.weight = weight * WEIGHT_MARGIN;
    this.mean = mean;
    this.variance = squares / weight;
  }
}
