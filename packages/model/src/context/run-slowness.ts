import { type Context, PREFIX, SLOWNESS_FEATURE } from "../features/features.ts";
import { pushLatest, setLatest } from "../numbers/collections.ts";
import { clamp, sum } from "../numbers/statistics.ts";
import { AT } from "./finished-runs.ts";
import type { Group } from "./own-history.ts";
import type { Timelines } from "./timelines.ts";

const P = {
  /** A workflow run starts out as slow as the one before, with the weight of this many tasks. */
  priorWeight: 0.4,
  /** Slowness follows about this many tasks, so that it can change during a run. */
  memory: 12,
  /** A task this short counts half. */
  halfWeightSeconds: 15,
  /** One odd task says little about its run. */
  maxEvidence: 1.5,
  /** Keeps a task that took no time off the far end of the log scale. */
  offsetSeconds: 0.5,
  /** A task is compared with this many earlier workflow runs, and at most this many tasks in them. */
  runsCompared: 3,
  typeDepth: 40,
};
/** Workflow runs, and revisions of each one's slowness. Revisions smaller than the resolution are merged. */
const KEPT = 100;
const RESOLUTION = 0.03;

/** What this work took in earlier workflow runs, scaled to this one's slowness. */
export const SCALED_FEATURE = `${PREFIX.run}scaled`;

/** One workflow run's slowness, on the log scale. Plain JSON. */
export interface Slowness {
  /** When its first task finished. */
  sinceMs: number;
  /** How many tasks' worth of evidence the latest value rests on. */
  weight: number;
  /** For its latest task types, oldest first: the sum of their tasks' log ratios, the tasks, and their length. */
  types: [key: number, total: number, tasks: number, length: number][];
  /** That of the workflow run before. */
  prior?: number;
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
    if (!run)
      setLatest(this.runs, scope, (run = { sinceMs: atMs, weight: P.priorWeight, types: [], revisions: [] }), KEPT);
    const line = timelines.line(groups[0]!.key);
    const earlier = timelines.countBefore(line, run.sinceMs);
    const last = run.revisions.at(-1);
    // A run starts out as slow as the one before it.
    let slowness = last?.[1] ?? (earlier > 0 ? timelines.runs.field(line[earlier - 1]!, AT.slowness) : 0);
    const usual = usualLogSeconds(timelines, groups, run.sinceMs);
    if (usual === undefined) return slowness;

    const ratio = Math.log(seconds + P.offsetSeconds) - usual;
    const key = groups[0]!.key;
    const [, total = 0, tasks = 0] = run.types.find(([other]) => other === key) ?? [];
    const expected = Math.exp(usual + slowness);
    run.types = run.types.filter(([other]) => other !== key).slice(1 - P.memory);
    run.types.push([
      key,
      total + clamp(ratio, slowness - P.maxEvidence, slowness + P.maxEvidence),
      tasks + 1,
      expected / (expected + P.halfWeightSeconds),
    ]);
    // A short task is mostly overhead. Tasks of one type share its quirks, so n of them count as √n.
    const views = run.types.map(([, total, count, length]) => ({
      ratio: total / count,
      weight: length * Math.sqrt(count),
    }));
    const evidence = sum(views.map(({ weight }) => weight));
    const agreed = sum(views.map(({ ratio, weight }) => weight * ratio)) / evidence;
    // The more its task types disagree, the less they say of the next one.
    const scatter = sum(views.map(({ ratio, weight }) => weight * (ratio - agreed) ** 2)) / evidence;
    const prior = (run.prior ??= slowness);
    const signal = (agreed - prior) ** 2;
    run.weight = evidence + P.priorWeight;
    slowness = prior + (agreed - prior) * (evidence / run.weight) * (signal / (signal + scatter) || 0);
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

/** The same work, or else the same task type, in the latest workflow runs, with each one's slowness taken out. */
function usualLogSeconds(timelines: Timelines, [ofType, ofWork]: Group[], beforeMs: number): number | undefined {
  const { runs } = timelines;
  let line = ofWork ? timelines.line(ofWork.key) : [];
  if (timelines.countBefore(line, beforeMs) === 0) line = timelines.line(ofType!.key);
  const end = timelines.countBefore(line, beforeMs);
  let [total, count, scopes, scope, slowness] = [0, 0, 0, NaN, 0];
  // A wide task type is sampled ever more thinly, since its latest tasks alone would be its longest.
  for (let at = end - 1; at >= 0 && count < P.typeDepth; at -= 1 + (count >> 3)) {
    const run = line[at]!;
    if (runs.field(run, AT.scope) !== scope) {
      if (++scopes > P.runsCompared) break;
      // The figure at the last of these tasks had seen them all. Earlier ones had seen only the shortest.
      [scope, slowness] = [runs.field(run, AT.scope), runs.field(run, AT.slowness)];
    }
    total += Math.log(runs.field(run, AT.seconds) + P.offsetSeconds) - slowness;
    count++;
  }
  return count === 0 ? undefined : total / count;
}
