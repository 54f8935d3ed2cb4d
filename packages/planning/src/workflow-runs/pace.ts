import { clamp, sum } from "@runcast/model";
import { asLongAgain, type Belief, beliefOf, believed, LOGIT_95, TASK_SPREAD, timeLeft } from "./belief.ts";
import type { Blueprint, UsualStage } from "./blueprint.ts";
import type { Matches } from "./counts.ts";
import type { Bundle, SeenStage } from "./present.ts";
import { countUpTo, lengthOf, overheadOf, type Span } from "./shape.ts";

/** The noise in the pace of a whole run, on the log scale. It is larger while only a part has shown. */
const PACE_NOISE = 0.1;
/** With this many tasks, a stage's own pace counts as much as the run's. */
const TELLING_TASKS = 20;
/** The say of a prediction that had no size to go by. One that had is believed. */
const UNSIZED_SHARE = 1 / 4;
/** The time left has a long tail, so its mean lies at about this level. */
const MEAN_LEVEL = 0.7;
/** From run to run, a stage's length may range this far on the log scale without being erratic. */
const USUAL_RANGE = 1.5;

/** How the time that this run's tasks take compares with an earlier run's. */
export interface Pace {
  overall: number;
  /** For one stage, which leans on its own tasks as far as they have shown. */
  of: (task: string) => number;
  /** By its finished tasks alone, which a hung task cannot move. */
  ofFinished: number;
  /** How far the stages disagree, as a deviation on the log scale. */
  scatter: number;
}

/** The length of the earlier run's task in the same place. Places say more than subjects, since load has its phases. */
function lengthAt({ spans, meanLength }: UsualStage, rank: number): number {
  return rank < spans.length ? lengthOf(spans[rank]!) : meanLength;
}

const statesSize = ({ event }: Bundle) =>
  Object.entries(event?.inputs ?? {}).some(([name, value]) => name !== "cpus" && typeof value === "number");

/** Gives the span of each of a stage's open tasks, from its own prediction and from its like in the earlier run. */
export function beliefsIn({ finished }: SeenStage, usual?: UsualStage, pace = 1, ownShare = UNSIZED_SHARE) {
  const overhead = finished.length > 0 ? overheadOf(finished) : (usual?.overhead ?? 0);
  return (bundle: Bundle, elapsed: number): Belief => {
    const own = bundle.predicted && beliefOf(bundle.predicted, overhead);
    if (!usual) return own ?? asLongAgain(elapsed);
    const { lengths } = usual;
    let median = pace * lengthAt(usual, bundle.rank);
    // A task that has outlived its like is one of the longer ones.
    if (median < elapsed)
      median = pace * (lengths[(countUpTo(lengths, elapsed / pace) + lengths.length) >> 1] ?? lengths.at(-1)!);
    // Tasks that have been much alike are held to that. A single one shows nothing.
    const spread = Math.min(TASK_SPREAD, Math.log(lengths.at(-1)! / lengths[0]!) / LOGIT_95 || Infinity);
    if (!own) return { median, spread };
    // A prediction that has only not caught up with this run's pace is no news.
    const [now, before] = [Math.log1p(median), Math.log1p(median / pace)];
    const said = Math.log1p(own.median);
    const difference = said - clamp(said, Math.min(now, before), Math.max(now, before));
    const shift = statesSize(bundle) ? believed(difference) : ownShare * difference;
    return { median: Math.expm1(now + shift), spread };
  };
}

export function paceOf({ stages }: Blueprint, matches: Matches, influence: Map<string, number>): Pace {
  // Short stages are hardly worse witnesses than long ones: they show slow storage first.
  const weightOf = ({ meanLength, spans }: UsualStage) => meanLength ** (1 / 8) * Math.sqrt(spans.length);
  const findings = stages.flatMap((usual) => {
    const seen = matches.get(usual.task);
    const finding = seen && findingIn(seen, usual);
    if (!finding) return [];
    const shown = Math.min(1, finding.tasks / usual.spans.length);
    // A stage may have been long only that once, as when an image was fetched, so a quicker one counts for less.
    return { task: usual.task, weight: weightOf(usual) * shown * Math.exp(Math.min(0, finding.logRatio)), ...finding };
  });
  const weight = sum(findings.map((each) => each.weight));
  if (weight === 0) return { overall: 1, of: () => 1, ofFinished: 1, scatter: 0 };
  const meanOf = (valueOf: (finding: (typeof findings)[number]) => number) =>
    sum(findings.map((each) => each.weight * valueOf(each))) / weight;
  const mean = meanOf(({ task, logRatio }) => influence.get(task)! * logRatio);
  const overall = believed(mean, PACE_NOISE * Math.sqrt(sum(stages.map(weightOf)) / weight));
  const byStage = new Map(
    findings.map(({ task, logRatio, tasks }) => [
      task,
      overall + ((logRatio - overall) * tasks) / (tasks + TELLING_TASKS),
    ]),
  );
  const totalOf = (secondsOf: (finished: Span[], usual: UsualStage) => number) =>
    sum(stages.map((usual) => secondsOf(matches.get(usual.task)?.finished ?? [], usual)));
  return {
    overall: Math.exp(overall),
    of: (task) => Math.exp(byStage.get(task) ?? overall),
    ofFinished:
      totalOf((spans) => sum(spans.map(lengthOf))) / totalOf((spans, usual) => spans.length * usual.meanLength) || 1,
    scatter: Math.sqrt(meanOf(({ logRatio }) => (logRatio - mean) ** 2)),
  };
}

/** Short tasks finish first, so running ones count too, for the part of them that has passed or that their size tells. */
function findingIn(seen: SeenStage, usual: UsualStage): { logRatio: number; tasks: number } | undefined {
  let [taken, before, tasks] = [sum(seen.finished.map(lengthOf)), 0, seen.finished.length];
  const openRanks = [...seen.running, ...seen.queued].sort((a, b) => b.rank - a.rank);
  for (let [rank, left] = [0, tasks]; left > 0; left--, rank++) {
    while (openRanks.length > 0 && openRanks.at(-1)!.rank <= rank) rank += openRanks.pop()!.tasks;
    before += lengthAt(usual, rank);
  }
  const beliefAbout = beliefsIn(seen, usual, 1, 0);
  for (const bundle of seen.running) {
    const total = bundle.elapsed + timeLeft(beliefAbout(bundle, bundle.elapsed), bundle.elapsed, MEAN_LEVEL);
    const shown = bundle.tasks * (statesSize(bundle) ? 1 : bundle.elapsed / total || 0);
    taken += shown * total;
    before += shown * lengthAt(usual, bundle.rank);
    tasks += shown;
  }
  // A second is added to each task, since some engines count no finer.
  return tasks > 0 ? { logRatio: Math.log((taken + tasks) / (before + tasks)), tasks } : undefined;
}

/**
 * How much each stage's pace says of the others', from 0 to 1. It is low for one that has varied far more from run to
 * run than the rest did, as a sensor does.
 */
export function influenceIn(blueprints: Blueprint[]): Map<string, number> {
  const logsByStage = new Map<string, { own: number[]; rest: number[] }>();
  for (const { stages } of blueprints) {
    const total = sum(stages.map(({ meanLength }) => meanLength));
    for (const { task, meanLength } of stages) {
      if (!logsByStage.has(task)) logsByStage.set(task, { own: [], rest: [] });
      logsByStage.get(task)!.own.push(Math.log1p(meanLength));
      logsByStage.get(task)!.rest.push(Math.log1p(total - meanLength));
    }
  }
  const rangeOf = (logs: number[]) => USUAL_RANGE + Math.max(...logs) - Math.min(...logs);
  return new Map(
    Array.from(logsByStage, ([task, { own, rest }]) => [task, Math.min(1, rangeOf(rest) / rangeOf(own)) ** 2]),
  );
}
