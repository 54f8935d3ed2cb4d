import { bareName, groupBy, sum } from "@runcast/model";
import { believed, NOISE, timeLeft } from "./belief.ts";
import { type Blueprint, pieceLike, type UsualStage } from "./blueprint.ts";
import { expectedCounts, type Matches } from "./counts.ts";
import { bundled, bundleSizeFor, type Link, layOut, type Node, type Piece, type StagePlan } from "./layout.ts";
import { beliefsIn, type Pace, paceOf } from "./pace.ts";
import { type Bundle, type Present, type SeenStage, seenIn, tasksIn } from "./present.ts";
import { queueWaitOf, type Span } from "./shape.ts";
import { GRACE_SECONDS } from "./survey.ts";
import { isUnderused, unseenWaitOf } from "./waits.ts";

/** The work that is left, if this run goes the way of one earlier run. */
export interface Plan {
  blueprint: Blueprint;
  matches: Matches;
  pace: Pace;
  /** Its tasks, as a multiple of the earlier run's. */
  size: number;
  /** A stage that may get more tasks than are planned. */
  growing?: string;
  nodes: Node[];
  slots: number;
}

/** A task type that has only moved to another subworkflow is the same stage. */
export function matchesOf({ stages }: Present, blueprint: Blueprint): Matches {
  const matches: Matches = new Map([...stages].filter(([task]) => blueprint.shape.stages.has(task)));
  if (matches.size === stages.size) return matches;
  const unmatched = blueprint.stages.filter(({ task }) => !matches.has(task));
  const namesakes = groupBy(unmatched, ({ task }) => bareName(task));
  for (const [task, seen] of stages) {
    const namesake = blueprint.shape.stages.has(task) ? undefined : namesakes.get(bareName(task))?.shift();
    if (namesake) matches.set(namesake.task, seen);
  }
  return matches;
}

export function planOf(present: Present, blueprint: Blueprint, influence: Map<string, number>): Plan {
  const matches = matchesOf(present, blueprint);
  const counts = expectedCounts(present, blueprint, matches);
  const pace = paceOf(blueprint, matches, influence);
  const tasks = tasksIn([...counts.values()]);
  const bundleSize = bundleSizeFor((tasks - present.shape.spans.length) / present.effort);
  // One long wait in a queue was that run's bad luck. What repeats is the wait that most stages have.
  const queueWait = queueWaitOf(present.shape.stages.size > 0 ? present.shape : blueprint.shape);
  const hasRoom = isUnderused(present);
  const linksOf = new Map<string, Link[]>();

  const usualStages = blueprint.stages.map((usual): StagePlan => {
    const seen = matches.get(usual.task) ?? { task: usual.task, finished: [], running: [], queued: [] };
    const known = knownPlanOf(seen, usual, pace.of(usual.task));
    const width = (seen.queued.at(-1) ?? seen.running.at(-1) ?? seen.finished.at(-1))?.width;
    const toCome = likeTasks(usual.spans, counts.get(usual.task)!.tasks - seenIn(seen));
    const expected = bundled(toCome, bundleSize, (span, count) => pieceLike(span, count, pace.of(usual.task), width));
    // What waits for a stage that is left out waits for what that stage would have waited for.
    const links = usual.links.flatMap((link) =>
      counts.get(link.task)!.tasks > 0
        ? { ...link, task: matches.get(link.task)?.task ?? link.task }
        : linksOf.get(link.task)!.slice(-1),
    );
    linksOf.set(usual.task, links);
    // Until a stage has begun, it may be waiting for one that its links do not name.
    const unseenWait =
      hasRoom && toCome.length > 0 && seenIn(seen) > 0 ? unseenWaitOf(present, links, usual.lastLag) : undefined;
    return { ...known, links, lag: usual.engineLag + queueWait, unseenWait, pieces: [...known.pieces, ...expected] };
  });
  const matched = new Set(matches.values());
  const newStages = [...present.stages.values()].filter((seen) => !matched.has(seen));
  const size = (tasks + sum(newStages.map(seenIn))) / blueprint.shape.spans.length || 1;
  return {
    blueprint,
    matches,
    pace,
    size,
    growing: [...counts].find(([, { isGrowing }]) => isGrowing)?.[0],
    nodes: layOut([...newStages.map((seen) => knownPlanOf(seen)), ...usualStages]),
    slots: slotsOf(present, blueprint, size),
  };
}

/** The stage's running and queued tasks alone. */
export function knownPlanOf(seen: SeenStage, usual?: UsualStage, pace?: number): StagePlan {
  const { task, finished, queueWait } = seen;
  const beliefAbout = seen.running.length + seen.queued.length > 0 ? beliefsIn(seen, usual, pace) : undefined;
  const pieceOf = (state: Piece["state"], bundle: Bundle, elapsed: number): Piece => {
    const { event, tasks, width } = bundle;
    return { state, event, tasks, width, elapsed, seconds: beliefAbout!(bundle, elapsed) };
  };
  const leftOf = ({ seconds, elapsed }: Piece) => timeLeft(seconds, elapsed, 0.5);
  const pieces = [
    ...seen.running.map((bundle) => pieceOf("running", bundle, bundle.elapsed)).sort((a, b) => leftOf(a) - leftOf(b)),
    ...seen.queued.map((bundle) => pieceOf("queued", bundle, 0)),
  ];
  return { task, links: [], lag: 0, finished: finished.length, pieces, queueWait };
}

/** For each task to come, one of the earlier run's: the last of them, or all of them several times. */
function likeTasks(spans: Span[], count: number): Span[] {
  if (count <= spans.length) return spans.slice(spans.length - count);
  return Array.from({ length: count }, (_, at) => spans[Math.floor((at * spans.length) / count)]!);
}

/** The earlier run's slots, in proportion to the most that this run has had at once by the same point. */
function slotsOf({ peak, started, shape }: Present, { slots, peaks }: Blueprint, size: number): number {
  const share = Math.min(1, started / size / peaks.length);
  const byThen = peaks[Math.ceil(share * peaks.length) - 1];
  if (!byThen) return slots;
  const difference = Math.log(peak / byThen);
  // What a shared queue grants comes and goes. Elsewhere, the longer a run has gone without slots, the less it will get them.
  const isQueueing = shape.spans.some(({ submitted, start }) => start - submitted > GRACE_SECONDS);
  return slots * Math.exp(believed(difference, difference > 0 ? NOISE : isQueueing ? Infinity : NOISE / share));
}
