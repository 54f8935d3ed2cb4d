import { sortedQuantile } from "@runcast/model";
import type { Comparison, StageProgress } from "./comparison.ts";
import { lengthOf } from "./shape.ts";
import { timeLeft } from "./task-times.ts";

/** On the log scale. Waits in a queue vary far more than tasks do. */
const WAIT_DEVIATION = 0.5;

/** When a stage's last task will end, from now, if no task has to wait for a slot. */
export interface StageEnd {
  stage: StageProgress;
  seconds: number;
  /** The stage that it waits for longest, unless one of its own running tasks ends later. */
  behind?: StageEnd;
}

/** Gives the function that finds the unfinished stages' ends, at a quantile's level and a pace of the tasks to come. */
export function stageEndsOf({ stages, observed }: Comparison): (level: number, pace: number) => StageEnd[] {
  const unfinished = stages.filter(({ running, pending }) => running.length + pending > 0);
  const positions = new Map(unfinished.map(({ task }, at) => [task, at]));
  // A stage that has started beside another does not wait for all of it, whatever earlier runs suggested.
  const awaitedBy = unfinished.map(({ after, pending, tasks }, at) =>
    after
      .filter(({ isBarrier }) => !isBarrier || pending === tasks)
      .map(({ task }) => positions.get(task) ?? at)
      .filter((position) => position < at),
  );
  const isIdle = stages.every(({ running }) => running.length === 0);

  return (level, pace) => {
    const ends: StageEnd[] = [];
    for (const [at, stage] of unfinished.entries()) {
      const { running, pending, usual, wait, lag } = stage;
      let end: StageEnd = { stage, seconds: 0 };
      for (const { span, expected } of running) {
        end.seconds = Math.max(end.seconds, timeLeft(expected, lengthOf(span), level));
      }
      if (pending > 0 && usual) {
        const behind = latest(awaitedBy[at]!.map((position) => ends[position]!));
        const seconds = behind
          ? behind.seconds + pace * (wait + lag)
          : (isIdle ? waitLeft(wait, observed.quiet, level) : 0) + pace * sortedQuantile(usual.seconds, 0.5);
        if (seconds > end.seconds) end = { stage, seconds, behind };
      }
      ends.push(end);
    }
    return ends;
  };
}

/** What is left of a wait that usually takes `seconds`. */
export function waitLeft(seconds: number, waited: number, level: number): number {
  return timeLeft({ seconds, deviation: WAIT_DEVIATION }, waited, level);
}

export function latest(ends: StageEnd[]): StageEnd | undefined {
  return ends.reduce<StageEnd | undefined>((last, end) => (last && last.seconds > end.seconds ? last : end), undefined);
}
