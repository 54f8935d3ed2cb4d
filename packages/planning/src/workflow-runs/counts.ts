import { largestOf } from "@runcast/model";
import type { Blueprint, UsualStage } from "./blueprint.ts";
import { type Present, type SeenStage, seenIn } from "./present.ts";
import { countUpTo } from "./shape.ts";

export interface Count {
  /** How many tasks the stage will have in all. */
  tasks: number;
  /** As a multiple of the earlier run's. A stage that is left out passes on the size of those before it. */
  size: number;
  /** It has outgrown the earlier run and is still getting tasks. More may come. */
  isGrowing: boolean;
}

/** This run's stages, by the names that they have in the blueprint. */
export type Matches = Map<string, SeenStage>;

/**
 * How many tasks each stage of the blueprint will have in this run. A stage that has more tasks than before, or has
 * stopped at fewer, passes that ratio on to the later stages that work sample by sample.
 */
export function expectedCounts(present: Present, { stages }: Blueprint, matches: Matches): Map<string, Count> {
  const passed = passedStages(stages, matches);
  const planned = present.log.facts.graph && new Set(present.log.facts.graph.map(({ task }) => task));
  const counts = new Map<string, Count>();
  for (const stage of stages) {
    const seen = matches.get(stage.task);
    const known = seen ? seenIn(seen) : 0;
    const leaders = stage.links.filter(({ scales }) => scales).map(({ task }) => counts.get(task)!);
    const size = leaders.length > 0 ? largestOf(leaders.map((leader) => leader.size)) : 1;
    const expected = Math.max(1, Math.round(size * stage.spans.length));
    const isDry = seen !== undefined && hasRunDry(present, seen, stage);
    const isLeftOut = !seen && planned?.has(stage.task) === false;
    // A link may be an accident of the earlier run's order, so no stage is given up before its turn has come.
    const isDue = stage.links.every(({ task }) => (matches.get(task)?.finished.length ?? 0) >= counts.get(task)!.tasks);
    const hasStopped = (isDue && passed.has(stage.task)) || isLeftOut || (leaders.length === 0 && isDry);
    const tasks = hasStopped ? known : Math.max(known, expected);
    // Tasks that wait in a queue show that the engine has handed over all that it had.
    const isGrowing = !hasStopped && !isDry && known > expected && seen!.queued.length === 0;
    counts.set(stage.task, { tasks, size: tasks > 0 ? tasks / stage.spans.length : size, isGrowing });
  }
  return counts;
}

/** Stages that a later one shows to be over, or left out: a skipped branch, or the cached part of a resumed run. */
function passedStages(stages: UsualStage[], matches: Matches): Set<string> {
  const passed = new Set<string>();
  for (const { task: later, links } of stages.toReversed()) {
    if (!matches.has(later) && !passed.has(later)) continue;
    for (const { task, isBarrier } of links) {
      const seen = matches.get(task);
      if (!seen || (isBarrier && seen.running.length + seen.queued.length === 0)) passed.add(task);
    }
  }
  return passed;
}

/** Whether many more tasks have ended since its last submission than ever did between two in the earlier run. */
function hasRunDry(
  { shape, log, peak }: Present,
  { finished, running, queued }: SeenStage,
  { lull }: UsualStage,
): boolean {
  const open = [...running, ...queued].map(({ submitted }) => submitted);
  const last = largestOf(open, finished.at(-1)?.submitted ?? 0);
  // Without start events, a submission shows only once the tasks that ran beside it have ended too.
  const unseen = log.facts.reportsStarts ? 0 : (2 * peak) / (finished[0]?.width ?? 1);
  return shape.ends.length - countUpTo(shape.ends, last) > 2 * lull + 1 + unseen;
}
