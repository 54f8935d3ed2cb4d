import { mean, sum } from "@runcast/model";
import { MATERIAL_RAE } from "../work/scoring.ts";

/** One method's errors: per task type, each test run's share of its RAE, or null where it has none. */
export type Errors = readonly (readonly number[] | null)[];

/** How much lower one method's mean RAE is than another's. */
export interface Gain {
  rae: number;
  /** A smaller gain or loss could be chance, or is too small to matter. */
  margin: number;
}

export interface PublishedResult {
  approach: "singleStage" | "twoStagePredictedUsage";
  learner: string;
  rae: number;
}

export interface Comparison {
  /** Of the published methods that a scheduler can use: the one with the lowest error, then all not clearly worse. */
  leaders: PublishedResult[];
  /** The best in one stage, the best in two, and the gain of the second. */
  stages?: { one: PublishedResult; two: PublishedResult; gain: Gain };
  /** The default model's gain over the first leader. */
  defaultModel?: Gain;
}

export function outcomeOf({ rae, margin }: Gain): "better" | "worse" | "level" {
  if (Math.abs(rae) <= margin) return "level";
  return rae > 0 ? "better" : "worse";
}

export function compare(results: readonly (PublishedResult & { errors: Errors })[], defaultModel: Errors): Comparison {
  const ranked = results.toSorted((a, b) => a.rae - b.rae).map(({ errors, ...result }) => ({ errors, result }));
  const [first] = ranked;
  if (!first) return { leaders: [] };
  const one = ranked.find(({ result }) => result.approach === "singleStage");
  const two = ranked.find(({ result }) => result.approach === "twoStagePredictedUsage");
  const leaders = ranked.filter(({ errors }) => outcomeOf(gainOf(errors, first.errors)) !== "worse");
  return {
    leaders: leaders.map(({ result }) => result),
    stages: one && two && { one: one.result, two: two.result, gain: gainOf(two.errors, one.errors) },
    defaultModel: defaultModel.some(Boolean) ? gainOf(defaultModel, first.errors) : undefined,
  };
}

/** Both methods predicted the same runs, so the margin is two standard errors of the differences, run by run. */
function gainOf(errors: Errors, rival: Errors): Gain {
  const byType = errors.flatMap((own, type) => {
    const other = rival[type];
    return own && other ? [own.map((error, run) => other[run]! - error)] : [];
  });
  const varianceOfSum = (gains: number[]) => {
    const centre = mean(gains);
    return (sum(gains.map((gain) => (gain - centre) ** 2)) * gains.length) / (gains.length - 1);
  };
  const standardError = Math.sqrt(sum(byType.map(varianceOfSum))) / byType.length;
  return { rae: mean(byType.map(sum)), margin: Math.max(MATERIAL_RAE, 2 * standardError) };
}
