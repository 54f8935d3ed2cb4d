import { type Context, SCALED_FEATURE, SLOWNESS_FEATURE } from "../features/features.ts";
import { pushLatest, setLatest } from "../numbers/collections.ts";
import { clamp, median } from "../numbers/statistics.ts";
import { AT } from "./finished-runs.ts";
import type { Group } from "./own-history.ts";
import type { Timelines } from "./timelines.ts";

const P = {
  /** A workflow run starts out as slow as the one before, with the weight of this many tasks. */
  priorWeight: 0.4,
  /** Slowness follows about this many tasks, so that it can change during a run. */
  memory: 12,
  /** A task this short counts half. */
  halfWeightSeconds: 5,
  /** One odd task says little about its run. */
  maxEvidence: 1.5,
  /** Keeps a task that took no time off the far end of the log scale. */
  offsetSeconds: 0.05,
  /** A task is compared with this many earlier workflow runs, and at most this many tasks in them. */
  runsCompared: 3,
  typeDepth: 40,
};
/** Workflow runs, and revisions of each one's slowness. Revisions smaller than the resolution are merged. */
const KEPT = 100;
const RESOLUTION = 0.03;

/** One workflow run's slowness, on the log scale. Plain JSON. */
export interface Slowness {
  /** When its first task finished. */
  sinceMs: number;
  /** How many tasks' worth of evidence the latest value rests on. */
  weight: number;
  /** The value as it was revised, so that it can be read as it stood at a task's start. */
  revisions: [atMs: number, slowness: number][];
}

/**
 * A whole workflow run has good and bad days: a busy file system, another CPU. Each finished task is compared with the
 * same work in earlier workflow runs. That takes no model, so an imported history gives the same values as a live one.
 */
export class RunSlowness {
  /** By scope, oldest first. */
  readonly runs = new Map<number, Slowness>();

  addTo(context: Context, timelines: Timelines, scope: number, groups: Group[], beforeMs: number): void {
    const run = this.runs.get(scope);
    const slowness = run?.revisions.findLast(([atMs]) => atMs < beforeMs)?.[1];
    if (slowness === undefined) return;
    context[SLOWNESS_FEATURE] = Math.exp(slowness);
    const usual = usualLogSeconds(timelines, groups, run!.sinceMs);
    if (usual !== undefined) context[SCALED_FEATURE] = Math.max(0, Math.exp(usual + slowness) - P.offsetSeconds);
  }

  /** Learns from a finished task, and gives the run's slowness with it. */
  learn(timelines: Timelines, scope: number, groups: Group[], seconds: number, atMs: number): number {
    let run = this.runs.get(scope);
    if (!run) setLatest(this.runs, scope, (run = { sinceMs: atMs, weight: P.priorWeight, revisions: [] }), KEPT);
    const line = timelines.line(groups[0]!.key);
    const earlier = timelines.countBefore(line, run.sinceMs);
    const last = run.revisions.at(-1);
    // A run starts out as slow as the one before it.
    let slowness = last?.[1] ?? (earlier > 0 ? timelines.runs.field(line[earlier - 1]!, AT.slowness) : 0);
    const usual = usualLogSeconds(timelines, groups, run.sinceMs);
    if (usual === undefined) return slowness;

    const expected = Math.exp(usual + slowness);
    // A short task is mostly overhead. Tasks of one type share its quirks, so each says less than the one before.
    const weight = expected / (expected + P.halfWeightSeconds) / Math.sqrt(line.length - earlier + 1);
    const surplus = clamp(Math.log((seconds + P.offsetSeconds) / expected), -P.maxEvidence, P.maxEvidence);
    run.weight = Math.min(P.memory, run.weight + weight);
    slowness += (weight * surplus) / run.weight;
    if (last && Math.abs(slowness - (run.revisions.at(-2)?.[1] ?? Infinity)) < RESOLUTION) run.revisions.pop();
    pushLatest(run.revisions, [Math.max(atMs, last?.[0] ?? atMs), slowness], KEPT);
    return slowness;
  }

  /** The variance that is left in a run's slowness, given how much earlier runs differed. Absent before a few have run. */
  varianceOf(scope: number): number | undefined {
    let [levels, squares, previous] = [0, 0, 0];
    this.runs.forEach(({ revisions }, other) => {
      const level = revisions.at(-1)?.[1];
      if (other === scope || level === undefined) return;
      // Each level is measured against the runs before it, so errors add up over time. Neighbours' differences are spared.
      if (levels++ > 0) squares += (level - previous) ** 2;
      previous = level;
    });
    if (levels < P.runsCompared + 1) return undefined;
    const variance = squares / (levels - 1) / 2;
    // A variance from few runs is itself uncertain. This is close to the widening that Student's t gives at 90%.
    const widening = 1 + 5 / levels;
    return (variance * widening * P.priorWeight) / (this.runs.get(scope)?.weight ?? P.priorWeight);
  }
}

/** The same work, or else the same task type, before `beforeMs`, with each one's workflow run's slowness taken out. */
function usualLogSeconds(timelines: Timelines, [ofType, ofWork]: Group[], beforeMs: number): number | undefined {
  const { runs } = timelines;
  let earlier = ofWork ? timelines.latest(ofWork.key, beforeMs, P.typeDepth) : [];
  if (earlier.length === 0) earlier = timelines.latest(ofType!.key, beforeMs, P.typeDepth);
  const logs: number[] = [];
  for (let at = earlier.length - 1, scopes = 0, scope = NaN; at >= 0; at--) {
    const run = earlier[at]!;
    if (runs.field(run, AT.scope) !== scope && ++scopes > P.runsCompared) break;
    scope = runs.field(run, AT.scope);
    logs.push(Math.log(runs.field(run, AT.seconds) + P.offsetSeconds) - runs.field(run, AT.slowness));
  }
  return logs.length === 0 ? undefined : median(logs);
}
