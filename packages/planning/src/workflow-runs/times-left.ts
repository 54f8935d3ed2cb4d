import { sum } from "@runcast/model";
import { latest, stageEndsOf, waitLeft } from "./chain.ts";
import type { Scenario } from "./scenarios.ts";
import { scoreAt } from "./task-times.ts";
import type { Weighted } from "./weighted.ts";
import type { Work } from "./work.ts";

const LEVEL_COUNT = 51;
const LEVELS = Array.from({ length: LEVEL_COUNT }, (_, at) => (at + 0.5) / LEVEL_COUNT);
/** A stage that has outgrown the earlier run ends a fifth larger than it is now as often as not, and rarely doubles. */
const GROWTH_TAIL = 0.25;

/** Equally likely values of the time left. Each is the longer of what the work left and its longest chain take. */
export function* timesLeft({ comparison, weight, pace, workSeconds, deviation }: Scenario): Work<Weighted[]> {
  const growing = pace * sum(comparison.stages.map(({ isGrowing, done, left }) => (isGrowing ? done + left : 0)));
  const { reference, observed } = comparison;
  const stageEnds = stageEndsOf(comparison);
  const times: Weighted[] = [];
  for (const level of LEVELS) {
    yield;
    const luck = Math.exp(deviation * scoreAt(level));
    const chain = latest(stageEnds(level, pace * luck));
    const closing = reference.closing && waitLeft(reference.closing, chain ? 0 : observed.quiet, level);
    const growth = growing * ((1 - level) ** -GROWTH_TAIL - 1);
    times.push({
      value: Math.max(workSeconds * luck + growth, chain?.seconds ?? 0) + closing,
      weight: weight / LEVEL_COUNT,
    });
  }
  return times;
}
