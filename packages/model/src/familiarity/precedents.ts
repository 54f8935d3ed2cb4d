import { isSucceeded, type TaskEvent } from "@runcast/contract";
import { killOf, type Limits, type Resource } from "../resources.ts";
import { KEPT } from "./parameters.ts";
import { hashOf, type Traits, traitsOf } from "./traits.ts";
import type { UpstreamSizes } from "./upstream.ts";

/** A run that succeeded, with what it used, or that was killed, with the limit that did it. Plain JSON. */
export interface Precedent extends Limits {
  atMs: number;
  run?: number;
  subject?: number;
  labels: number[];
  sizes: Traits["sizes"];
  /** What it ran under, and what it would have asked for where that is known. */
  limits?: Limits;
  ownLimits?: Limits;
  /** Read and written. It shows the amount of data where no input does. */
  ioBytes?: number;
  /** Its subject's size when it was submitted. */
  upstreamBytes?: number;
  killedBy?: Resource;
}

/** Undefined for an end that says nothing of what the task needs, such as an error. */
export function precedentOf(event: TaskEvent, atMs: number, upstream: UpstreamSizes): Precedent | undefined {
  const { limits, ownLimits, submittedAt, startedAt, finishedAt, usage = {} } = event;
  const { labels, sizes } = traitsOf(event);
  const [run, subject] = [hashOf(event.run), hashOf(event.subject)];
  const precedent: Precedent = { atMs, run, subject, labels: [...labels.values()], sizes, limits, ownLimits };
  if (isSucceeded(event)) {
    // A time limit also has to cover the staging of files, which the duration leaves out.
    const spanSeconds = startedAt && finishedAt ? (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000 : 0;
    precedent.seconds = Math.max(event.durationSeconds, spanSeconds);
    precedent.upstreamBytes = upstream.bytesOf(
      event,
      submittedAt ? Date.parse(submittedAt) : atMs - 1000 * precedent.seconds,
    );
    precedent.memoryBytes = usage.peakMemoryBytes;
    precedent.ioBytes = (usage.readBytes ?? 0) + (usage.writeBytes ?? 0) || undefined;
    return precedent;
  }
  const kill = killOf(event);
  return kill && Object.assign(precedent, { killedBy: kill.resource, [kill.resource]: kill.limit });
}

/** Keeps the list in order of time, so that a backfill of old runs displaces nothing. */
export function withPrecedent(precedents: Precedent[], added: Precedent): Precedent[] {
  precedents.splice(precedents.findLastIndex(({ atMs }) => atMs <= added.atMs) + 1, 0, added);
  if (precedents.length <= KEPT.precedents) return precedents;
  // A fifth goes, from the older half. The commonest labels go first, so that a rare genome or user is not forgotten.
  const newer = new Map<string, number>();
  const ranked = precedents.toReversed().map((precedent, age) => {
    const kind = precedent.labels.join();
    newer.set(kind, (newer.get(kind) ?? 0) + 1);
    return { precedent, rank: age < KEPT.precedents / 2 ? 0 : newer.get(kind)! };
  });
  const dropped = ranked.sort((a, b) => a.rank - b.rank).slice(0.8 * KEPT.precedents);
  const isDropped = new Set(dropped.map(({ precedent }) => precedent));
  return precedents.filter((precedent) => !isDropped.has(precedent));
}

/** How many times a request's own limits those of a run were, at the least and at the most. Unstated ones match any. */
export function ownLimitRatio(
  pick: typeof Math.max,
  { ownLimits, limits }: Precedent,
  own: Limits | undefined,
): number {
  const time = (ownLimits?.seconds || limits?.seconds || 0) / (own?.seconds || Infinity);
  const memory = (ownLimits?.memoryBytes || limits?.memoryBytes || 0) / (own?.memoryBytes || Infinity);
  return pick(time || 1, memory || 1);
}
