import type { LimitTally, TaskEvent } from "@runcast/contract";
import type { Experience } from "../familiarity/experience.ts";
import { shortHash } from "../familiarity/traits.ts";
import { killOf, type PerResource, perResource, RESOURCES, usedBy } from "../resources.ts";
import { adviseLimits } from "./advice.ts";

/** Working out advice costs more than learning a run, so after this many runs only one in ten is checked. */
const ALL_CHECKED_UNTIL = 100;

/** How a task type's runs have fared against the advice for them, as a copy. */
export function trackOf(experience: Experience, task: string): PerResource<LimitTally> {
  const track = experience.ofType(task)?.track;
  return perResource((resource) => ({ checked: 0, exceeded: 0, killed: 0, ...track?.[resource] }));
}

/**
 * Checks a finished run against the advice that the runs before its start give, and then learns it. `atMs` is its end.
 * `hasType` is false for a name that is not yet kept as a task type.
 */
export function learnLimits(experience: Experience, event: TaskEvent, atMs: number, hasType: boolean): void {
  const [track, kill, used] = [trackOf(experience, event.task), killOf(event), usedBy(event)];
  if (kill) track[kill.resource].killed++;
  const runs = experience.ofType(event.task)?.seen.runs ?? 0;
  if (event.status === "succeeded" && runs > 0 && (runs <= ALL_CHECKED_UNTIL || shortHash(event.id) % 10 === 0)) {
    const startedAtMs = event.startedAt || event.finishedAt ? atMs - 1000 * used.seconds! : Infinity;
    const request = event.ownLimits ? { ...event, limits: event.ownLimits } : event;
    const advice = adviseLimits(experience, request, startedAtMs);
    for (const resource of RESOURCES) {
      const [use, { limit }] = [used[resource], advice[resource]];
      if (use === undefined || limit === undefined) continue;
      track[resource].checked++;
      track[resource].exceeded += Number(use > limit);
    }
  }
  experience.learn(event, atMs, hasType);
  const pool = experience.ofType(event.task);
  if (pool) pool.track = track;
}
