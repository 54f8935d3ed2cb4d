import { sortedQuantile } from "@runcast/model";
import { type Observed, type ObservedStage, UNSEEN } from "./observed.ts";
import type { Order } from "./order.ts";
import type { Shape, Stage } from "./shape.ts";

export interface Count {
  /** How many tasks the stage will have in all. */
  tasks: number;
  /** It has outgrown the reference and is still starting tasks, or follows a stage that has. More may come. */
  isGrowing: boolean;
}

/**
 * How many tasks each stage of the reference will have in this run. A stage that has more tasks than before, or has
 * stopped at fewer, passes that ratio on to the later stages that had about as many: those work sample by sample.
 */
export function expectedCounts(
  observed: Observed,
  reference: Shape,
  order: Order,
  planned?: Set<string>,
): Map<string, Count> {
  const passed = passedStages(observed, order);
  const counts = new Map<string, Count>();
  for (const stage of reference.stages.values()) {
    const seen = observed.stages.get(stage.task) ?? UNSEEN;
    const started = seen.finished.length + seen.running.length;
    const leaders = (order.get(stage.task) ?? []).flatMap(({ task }) => {
      const [leader, count] = [reference.stages.get(task), counts.get(task)];
      return leader && count?.tasks && growsWith(stage, leader)
        ? [{ ...count, size: count.tasks / leader.spans.length }]
        : [];
    });
    const size = leaders.length > 0 ? Math.max(...leaders.map((leader) => leader.size)) : 1;
    const expected = Math.max(1, Math.round(size * stage.spans.length));
    const isOver = passed.has(stage.task) || (started === 0 && planned?.has(stage.task) === false);
    const hasStopped = isOver || (leaders.length === 0 && hasRunDry(seen, stage, observed.elapsed));
    counts.set(stage.task, {
      tasks: hasStopped ? started : Math.max(started, expected),
      isGrowing:
        !hasStopped &&
        (leaders.some(({ isGrowing }) => isGrowing) ||
          (started > expected && isStarting(seen, stage, observed.elapsed))),
    });
  }
  return counts;
}

function growsWith(stage: Stage, leader: Stage): boolean {
  const [count, leaderCount] = [stage.spans.length, leader.spans.length];
  if (count > 1 && leaderCount > 1) return count >= leaderCount;
  const [subject] = leader.bySubject.keys();
  return leaderCount === 1 && subject !== undefined && stage.bySubject.has(subject);
}

/** Stages that a later one shows to be over, or left out: a skipped branch, or the cached part of a resumed run. */
function passedStages({ stages }: Observed, order: Order): Set<string> {
  const passed = new Set<string>();
  const ahead = new Set(stages.keys());
  for (const later of ahead) {
    for (const { task, isBarrier } of order.get(later) ?? []) {
      const seen = stages.get(task);
      if (seen && (!isBarrier || seen.running.length > 0)) continue;
      passed.add(task);
      ahead.add(task);
    }
  }
  return passed;
}

/** Whether all its tasks have ended and no other has followed, for much longer than the reference ever waited. */
function hasRunDry({ finished, running }: ObservedStage, stage: Stage, elapsed: number): boolean {
  if (running.length > 0 || finished.length === 0) return false;
  return elapsed - finished.at(-1)!.end > 2 * stage.longestLull + sortedQuantile(stage.seconds, 0.5) / 4;
}

/** Where the tasks queue for slots, a new one starts about whenever one ends. */
function isStarting({ finished, running, peak }: ObservedStage, stage: Stage, elapsed: number): boolean {
  const isQueued = finished.length + running.length > peak;
  const lastStart = finished.concat(running).reduce((last, { start }) => Math.max(last, start), 0);
  return elapsed - lastStart <= 2 * stage.longestLull + (isQueued ? stage.seconds.at(-1)! : 0);
}
