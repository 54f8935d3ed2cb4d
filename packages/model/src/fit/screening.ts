import { UPSTREAM_PREFIX } from "../context/feature-names.ts";
import { groupBy, mean } from "../statistics.ts";
import { type Example, withoutFeatures } from "./example.ts";
import { chooseOffset, toLog } from "./log-scale.ts";

/**
 * A task late in a pipeline has dozens of upstream measurements, nearly all of them copies of one size or noise.
 * Keeps the `count` that explain most of the duration.
 */
export function withStrongestUpstream(examples: readonly Example[], count = 14): Example[] {
  const seconds = new Float64Array(examples.map((example) => example.seconds));
  const offset = chooseOffset(seconds);
  const readings = examples.flatMap(({ context, isRunning }, row) =>
    Object.keys(context)
      .filter((name) => !isRunning && name.startsWith(UPSTREAM_PREFIX))
      .map((name) => ({ name, x: Math.log(context[name]! + 1e-3), y: toLog(seconds[row]!, offset) })),
  );
  const ranked = Array.from(
    groupBy(readings, ({ name }) => name),
    ([name, pairs]) => ({ name, strength: explained(pairs) }),
  );
  const kept = new Set(
    ranked
      .sort((a, b) => b.strength - a.strength)
      .slice(0, count)
      .map(({ name }) => name),
  );
  return examples.map((example) =>
    withoutFeatures(example, (name) => name.startsWith(UPSTREAM_PREFIX) && !kept.has(name)),
  );
}

/** The sum of squares that a straight line accounts for. */
function explained(pairs: readonly { x: number; y: number }[]): number {
  const centreX = mean(pairs.map(({ x }) => x));
  const centreY = mean(pairs.map(({ y }) => y));
  let covariance = 0;
  let squares = 1e-12;
  for (const { x, y } of pairs) {
    covariance += (x - centreX) * (y - centreY);
    squares += (x - centreX) ** 2;
  }
  return covariance ** 2 / squares;
}
