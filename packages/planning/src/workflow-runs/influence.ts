import { clamp, mean, sortedQuantile, sum } from "@runcast/model";
import type { Shape, Stage } from "./shape.ts";
import { logOf } from "./task-times.ts";

/** The belief that a slow stage means a slow run counts as much as this sum of squares on the log scale. */
const RIDGE = 0.1;
/** A stage's own noise flattens the slope by about this factor. */
const UNDILUTED = 1.3;

export function typicalLogOf({ seconds }: Stage): number {
  return logOf(sortedQuantile(seconds, 0.5));
}

/**
 * For each task type, how far its being slow meant that the rest of the run was: 1 where the machines set the pace,
 * and 0 for a sensor that waits for a file. It is the slope of a ridge regression over the earlier runs.
 */
export function influenceOf(references: Shape[]): Map<string, number> {
  const tasks = new Set(references.flatMap(({ stages }) => [...stages.keys()]));
  const slopeOf = (task: string) => {
    const runs = references.filter(({ stages }) => stages.has(task));
    const own = centred(runs.map(({ stages }) => typicalLogOf(stages.get(task)!)));
    const rest = centred(runs.map(({ stages, seconds }) => logOf(Math.max(0, seconds - stages.get(task)!.share))));
    const covariance = sum(own.map((value, at) => value * rest[at]!));
    return clamp((UNDILUTED * covariance + RIDGE) / (sum(own.map((value) => value ** 2)) + RIDGE), 0, 1);
  };
  return new Map(Array.from(tasks, (task) => [task, slopeOf(task)]));
}

function centred(values: number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}
