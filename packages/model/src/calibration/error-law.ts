import { clamp, mean } from "../numbers/statistics.ts";

/** The range of the logistic scale of errors, from about 10% to a factor of three per deviation. */
const MIN_SCALE = 0.06;
const MAX_SCALE = 0.6;
const ITERATIONS = 20;

/** A logistic distribution of errors on the log scale. */
export interface ErrorLaw {
  centre: number;
  scale: number;
}

export const logistic = (score: number) => 1 / (1 + Math.exp(-score));

/**
 * The most likely law of some errors, of which those marked are only known to be at least that large (a Tobit fit).
 * The errors seen in full are the smaller ones, so by themselves they would give too low a centre and too small a scale.
 */
export function errorLawOf(errors: readonly number[], isLowerBound: readonly boolean[]): ErrorLaw {
  const seen = errors.filter((_, at) => !isLowerBound[at]);
  const law = { centre: 0, scale: clamp(mean(seen.map(Math.abs)) || 0, MIN_SCALE, MAX_SCALE) };
  for (let iteration = 0; iteration < ITERATIONS && seen.length > 0; iteration++) {
    let [pull, stretch, information] = [0, 0, 1];
    errors.forEach((error, at) => {
      // The limit keeps one wild run from setting the scale.
      const score = clamp((error - law.centre) / law.scale, -8, 8);
      const below = logistic(score);
      const slope = isLowerBound[at] ? below : 2 * below - 1;
      pull += slope;
      stretch += slope * score;
      information += below * (1 - below) * (isLowerBound[at] ? 1 : 2);
    });
    law.centre += law.scale * clamp(pull / information, -1, 1);
    law.scale = clamp(law.scale * clamp(stretch / seen.length, 0.25, 4) ** 0.3, MIN_SCALE, MAX_SCALE);
  }
  return law;
}

/** The error at a level of the law, given that it is at least `bound`. */
export function errorBeyond({ centre, scale }: ErrorLaw, bound: number, level: number): number {
  const score = (bound - centre) / scale;
  return bound + scale * Math.log((1 + level * Math.exp(Math.min(50, -score))) / (1 - level));
}
