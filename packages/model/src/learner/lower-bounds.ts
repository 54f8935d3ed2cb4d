import { errorBeyond, errorLawOf, logistic } from "../calibration/error-law.ts";

/**
 * Short tasks finish first, and long ones are killed, so the succeeded runs alone are biased low. The rows from
 * `boundsFrom` on took at least `known`. Each enters the fit at its median given that, weighted by how much that says.
 */
export function withLowerBounds(
  known: Float64Array,
  expected: Float64Array,
  rowWeights: Float64Array,
  boundsFrom: number,
) {
  const [targets, weights] = [known.slice(), rowWeights.slice()];
  const errors = Array.from(known, (value, row) => value - expected[row]!);
  const rows = [...known.keys()].filter((row) => row >= boundsFrom || weights[row] === 1);
  const law = errorLawOf(
    rows.map((row) => errors[row]!),
    rows.map((row) => row >= boundsFrom),
  );
  for (let row = boundsFrom; row < known.length; row++) {
    targets[row] = expected[row]! + errorBeyond(law, Math.max(errors[row]!, law.centre - 20 * law.scale), 0.5);
    weights[row] = logistic((errors[row]! - law.centre) / law.scale);
  }
  return { targets, weights };
}
