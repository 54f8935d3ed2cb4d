type Numbers = ArrayLike<number> & Iterable<number>;

/** The 95th percentile of a normal distribution, which turns a 90% interval into a deviation. */
export const Z_95 = 1.645;

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i]!;
  return total;
}

export function mean(values: Numbers): number {
  return sum(values) / values.length;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function ascending(values: Numbers): Float64Array {
  return new Float64Array(values).sort();
}

/** Interpolates between order statistics. NaN when there are none. */
export function sortedQuantile(sorted: ArrayLike<number>, level: number): number {
  const position = level * (sorted.length - 1);
  const below = sorted[Math.floor(position)] ?? Number.NaN;
  return below + (position % 1) * ((sorted[Math.ceil(position)] ?? below) - below);
}

/** Up to this length, allocating a typed array costs more than sorting by insertion into this one. */
const shortList = new Float64Array(48);

/** The values must not be NaN. It is NaN when there are none. */
export function median(values: Numbers): number {
  const count = values.length;
  if (count === 0 || count > shortList.length) return sortedQuantile(ascending(values), 0.5);
  for (let sorted = 0; sorted < count; sorted++) {
    const value = values[sorted]!;
    let at = sorted;
    for (; at > 0 && shortList[at - 1]! > value; at--) shortList[at] = shortList[at - 1]!;
    shortList[at] = value;
  }
  const below = shortList[(count - 1) >> 1]!;
  return below + (shortList[count >> 1]! - below) / 2;
}

/** A standard deviation about zero that outliers cannot inflate. */
export function robustDeviation(residuals: Numbers): number {
  return 1.4826 * median(new Float64Array(residuals).map(Math.abs));
}

/** Σ|actual − predicted| / Σ|actual − mean|; undefined where the actual values are all equal. */
export function relativeAbsoluteError(actual: Numbers, predicted: ArrayLike<number>): number | undefined {
  const centre = mean(actual);
  let error = 0;
  let spread = 0;
  for (let i = 0; i < actual.length; i++) {
    error += Math.abs(actual[i]! - predicted[i]!);
    spread += Math.abs(actual[i]! - centre);
  }
  // The mean of equal values carries rounding error, which is no spread.
  return spread > 1e-9 * actual.length * Math.abs(centre) ? error / spread : undefined;
}

export function largestOf(values: Iterable<number>, least = Number.NEGATIVE_INFINITY): number {
  let largest = least;
  for (const value of values) if (value > largest) largest = value;
  return largest;
}

/** The first of any that tie within rounding. */
export function indexOfLeast(losses: readonly number[]): number {
  const least = Math.min(...losses);
  return Math.max(
    0,
    losses.findIndex((loss) => loss <= least * (1 + 1e-9)),
  );
}
