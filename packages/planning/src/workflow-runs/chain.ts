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

/** The unfinished stages' ends, for a quantile's level and the pace of the tasks to come. */
export function stageEnds({ stages, observed }: Comparison, level: number, pace: number): StageEnd[] {
  const isIdle = stages.every(({ running }) => running.length === 0);
  const ends = new Map<string, StageEnd>();
  for (const stage of stages) {
    const { task, running, pending, usual, after, wait, lag } = stage;
    if (running.length + pending === 0) continue;
    let end: StageEnd = { stage, seconds: 0 };
    for (const { span, expected } of running) {
      end.seconds = Math.max(end.seconds, timeLeft(expected, lengthOf(span), level));
    }
    if (pending > 0 && usual) {
      // A stage that has started beside another does not wait for all of it, whatever earlier runs suggested.
      const awaited = after.filter(({ isBarrier }) => !isBarrier || pending === stage.tasks);
      const behind = latest(awaited.flatMap((link) => ends.get(link.task) ?? []));
      const waitLeft = isIdle ? timeLeft({ seconds: wait, deviation: WAIT_DEVIATION }, observed.quiet, level) : 0;
      const start = behind ? behind.seconds + wait * pace : waitLeft;
      const seconds = start + pace * (behind ? lag : sortedQuantile(usual.seconds, 0.5));
      if (seconds > end.seconds) end = { stage, seconds, behind };
    }
    ends.set(task, end);
  }
  return [...ends.values()];
}

export function latest(ends: StageEnd[]): StageEnd | undefined {
  return ends.reduce<StageEnd | undefined>((last, end) => (last && last.seconds > end.seconds ? last : end), undefined);
}
