import type { Examples } from "./numeric-learner.ts";
import { penalisedInverse, solve as solveRidge } from "./ridge.ts";

export interface LinearSettings {
  /** Added to the diagonal of the features' correlation matrix; 1e-8 by default. */
  ridge?: number;
  /** Drops collinear features, then the weakest while Akaike's criterion improves, as Weka does. On by default. */
  selectAttributes?: boolean;
}

/** One coefficient per feature, then the intercept. */
export type Line = Float64Array;

/** Weka takes a standardised coefficient above this as a sign of collinearity. */
const COLLINEAR_COEFFICIENT = 1.5;
/** Features span 0..1, so a smaller deviation is rounding error. */
const LEAST_DEVIATION = 1e-12;
/** Keeps the matrix positive definite when features are exactly collinear. */
const LEAST_RIDGE = 1e-12;

export function lineAt(line: Line, features: Float64Array): number {
  let sum = line[features.length]!;
  for (let i = 0; i < features.length; i++) sum += line[i]! * features[i]!;
  return sum;
}

/** Weighted least squares on the given features. */
export function fitLine(examples: Examples, features: readonly number[], settings: LinearSettings = {}): Line {
  const { ridge = 1e-8, selectAttributes = true } = settings;
  const { means, covariances } = moments(examples, features);
  const target = features.length;
  const deviations = covariances.map((row, i) => Math.sqrt(row[i]!));
  const correlation = (i: number, j: number) => covariances[i]![j]! / (deviations[i]! * deviations[j]!);
  const solve = (terms: number[]) => solveStandardised(terms, target, correlation, Math.max(ridge, LEAST_RIDGE));

  const varies = (i: number) => deviations[i]! > LEAST_DEVIATION;
  const full = solve(varies(target) ? [...features.keys()].filter(varies) : []);
  const { terms, coefficients } = selectAttributes ? select(full, solve, examples.rows.length) : full;

  const line = new Float64Array(examples.width + 1);
  line[examples.width] = means[target]!;
  for (const [index, term] of terms.entries()) {
    const slope = (coefficients[index]! * deviations[target]!) / deviations[term]!;
    line[features[term]!] = slope;
    line[examples.width]! -= slope * means[term]!;
  }
  return line;
}

interface Solution {
  terms: number[];
  coefficients: number[];
  /** The share of the target's variance that is left. */
  error: number;
}

function solveStandardised(
  terms: number[],
  target: number,
  correlation: (i: number, j: number) => number,
  ridge: number,
): Solution {
  if (terms.length === 0) return { terms, coefficients: [], error: 1 };
  const among = Float64Array.from(terms.flatMap((i) => terms.map((j) => (i === j ? 1 : correlation(i, j)))));
  const withTarget = Float64Array.from(terms, (term) => correlation(term, target));
  const coefficients = [
    ...solveRidge(
      penalisedInverse(
        among,
        withTarget.map(() => ridge),
      ),
      withTarget,
    ),
  ];
  const explained = coefficients.reduce((sum, coefficient, i) => sum + coefficient * withTarget[i]!, 0);
  return { terms, coefficients, error: Math.max(1 - explained, Number.EPSILON) };
}

function select(full: Solution, solve: (terms: number[]) => Solution, rowCount: number): Solution {
  let current = full;
  const sizes = () => current.coefficients.map(Math.abs);
  const without = (size: number) => solve(current.terms.toSpliced(sizes().indexOf(size), 1));
  while (Math.max(...sizes()) > COLLINEAR_COEFFICIENT) current = without(Math.max(...sizes()));

  const errorPerFreedom = current.error / (rowCount - current.terms.length - 1);
  const akaike = ({ error, terms }: Solution) => error / errorPerFreedom + 2 * terms.length;
  while (current.terms.length > 0) {
    const smaller = without(Math.min(...sizes()));
    if (akaike(smaller) >= akaike(current)) break;
    current = smaller;
  }
  return current;
}

/** Weighted means and covariances of the features, with the target last. */
function moments({ rows, targets, weights }: Examples, features: readonly number[]) {
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const columns = [...features.map((feature) => rows.map((row) => row[feature]!)), [...targets]];
  const means = columns.map((column) => column.reduce((sum, value, row) => sum + weights[row]! * value, 0) / total);
  const centred = columns.map((column, i) =>
    column.map((value, row) => (value - means[i]!) * Math.sqrt(weights[row]!)),
  );
  const covariances = columns.map((): number[] => []);
  for (const [i, a] of centred.entries()) {
    for (let j = 0; j <= i; j++) {
      const b = centred[j]!;
      let sum = 0;
      for (let row = 0; row < a.length; row++) sum += a[row]! * b[row]!;
      covariances[i]![j] = covariances[j]![i] = sum / total;
    }
  }
  return { means, covariances };
}
