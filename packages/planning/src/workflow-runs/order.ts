import type { Shape, Stage } from "./shape.ts";

/** Earlier stages mostly lead to later ones through these. */
const NEAREST_STAGES = 32;
/** For the rounding of times. */
const SLACK_SECONDS = 0.002;

/** A stage that another one waits for. */
export interface Link {
  task: string;
  /** The other waits for all of its tasks, and not just for those on the same data. */
  isBarrier: boolean;
}

/** For each task type, what it waits for. */
export type Order = Map<string, Link[]>;

/**
 * Where the engine does not state it, a stage is taken to wait for those that were ahead of it in every earlier run.
 * That includes some that only happened to be, which matters little: a link counts only while its later stage waits.
 */
export function orderOf(references: Shape[], stated: Map<string, string[]>): Order {
  const alwaysHolds = (earlier: string, later: string, holds: (earlier: Stage, later: Stage) => boolean) =>
    references.every(({ stages }) => {
      const [first, second] = [stages.get(earlier), stages.get(later)];
      return !first || !second || holds(first, second);
    });
  const order: Order = new Map();
  for (const { stages } of references) {
    const tasks = [...stages.keys()];
    for (const [at, task] of tasks.entries()) {
      if (order.has(task)) continue;
      const nearest = tasks.slice(Math.max(0, at - NEAREST_STAGES), at);
      const earlier = stated.get(task) ?? nearest.filter((other) => alwaysHolds(other, task, isAheadOf));
      order.set(
        task,
        earlier.map((other) => ({ task: other, isBarrier: alwaysHolds(other, task, endsBefore) })),
      );
    }
  }
  return order;
}

function isAheadOf(earlier: Stage, later: Stage): boolean {
  const isAhead = (subject: string) =>
    (earlier.bySubject.get(subject)?.firstEnd ?? 0) <= later.bySubject.get(subject)!.firstStart + SLACK_SECONDS;
  if (earlier.firstEnd > later.firstStart + SLACK_SECONDS || earlier.lastEnd > later.lastStart + SLACK_SECONDS)
    return false;
  return endsBefore(earlier, later) || [...later.bySubject.keys()].every(isAhead);
}

function endsBefore(earlier: Stage, later: Stage): boolean {
  return earlier.lastEnd <= later.firstStart + SLACK_SECONDS;
}
