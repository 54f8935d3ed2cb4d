import { largestOf, quantilesOf, sum } from "@runcast/model";
import { asLongAgain, type Belief, beliefOf } from "./belief.ts";
import type { Link } from "./layout.ts";
import type { Present } from "./present.ts";
import { lastEndOf } from "./shape.ts";
import type { Circumstances } from "./source.ts";
import { GRACE_SECONDS } from "./survey.ts";

/** Each costs a pass over the cluster's queue. */
const MAX_WAITS_ASKED = 10;

/**
 * The queue says when a stage's first task will start, and the others follow as the run's slots allow.
 * Where the queue is not known, a run that has nothing running is given as long again as it has waited.
 */
export function addQueueWaits({ stages, now, shape }: Present, { waitOf, nowMs }: Circumstances): void {
  const isIdle = [...stages.values()].every(({ running }) => running.length === 0);
  const waiting = [...stages.values()].filter(({ queued }) => queued.length > 0);
  for (const [at, stage] of waiting.entries()) {
    const event = stage.queued[0]!.event!;
    const wait = event.queue && at < MAX_WAITS_ASKED ? waitOf?.(event, nowMs) : undefined;
    const waited = Math.min(stage.queued[0]!.elapsed, now - (shape.ends.at(-1) ?? 0));
    stage.queueWait = wait ? beliefOf(quantilesOf(wait)) : isIdle ? asLongAgain(Math.max(0, waited)) : undefined;
  }
}

/** Whether the run is using at most half of the slots that it has had, and its events would not show a queue. */
export function isUnderused({ log, shape, stages, peak }: Present): boolean {
  const all = [...stages.values()];
  const busy = sum(all.flatMap(({ running }) => running.map(({ tasks, width }) => tasks * width)));
  const showsQueue =
    all.some(({ queued }) => queued.length > 0) || shape.spans.some(({ submitted, start }) => start > submitted);
  return log.facts.reportsStarts === true && busy <= peak / 2 && !showsQueue;
}

/** Tasks that could have started and have not are waiting for something, such as a queue that no event reports. */
export function unseenWaitOf({ stages, now }: Present, links: Link[], usualLag: number): Belief | undefined {
  const readyAt = largestOf(links.map(({ task }) => lastEndOf(stages.get(task)?.finished ?? [])));
  const overdue = now - readyAt - usualLag;
  return readyAt > 0 && overdue > GRACE_SECONDS ? asLongAgain(overdue) : undefined;
}
