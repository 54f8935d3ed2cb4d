import { ascending, type RunLog, sum } from "@runcast/model";
import type { Work } from "../work.ts";
import { LOGIT_95, quantileOf } from "./belief.ts";
import { type Blueprint, blueprintOf } from "./blueprint.ts";
import { type Played, play } from "./layout.ts";
import { influenceIn } from "./pace.ts";
import { matchesOf, type Plan, planOf } from "./plan.ts";
import { type Present, type SeenStage, seenIn, stageIn } from "./present.ts";
import { closingOf } from "./shape.ts";

const MAX_EARLIER_RUNS = 6;
/** An earlier run is no guide unless it had this share of the run's stages, where larger ones weigh a little more. */
const MIN_SHARED = 0.3;
/** These keep one earlier run that happens to match from taking all the weight. Both are on the log scale. */
const LEAST_UNLIKENESS = 0.02;
const LENGTH_NOISE = 0.22;
/** Of the time left, besides that of its tasks. */
const SPREAD = { least: 0.03, perUnlikeness: 0.1, unfamiliar: 0.2, moreToCome: 0.4 };
const SAMPLES = 200;

export interface Scenario {
  plan: Plan;
  /** With every task at its median. */
  played: Played;
  weight: number;
}

export interface Outlook {
  /** Equally likely, in ascending order. */
  secondsLeft: Float64Array;
  /** The likeliest first. Their weights add up to 1. */
  scenarios: Scenario[];
}

/** What widens the interval besides the comparison itself. */
export interface Doubts {
  isUnfamiliar: boolean;
  /** The earlier runs stopped short, so there may be much more to come. */
  isPartial: boolean;
}

/** Plays the rest of the run after each earlier run that has most of its tasks, and pools the results. */
export function* outlookOf(present: Present, earlier: RunLog[], doubts: Doubts): Work<Outlook | undefined> {
  const seen = (stages: Iterable<SeenStage>) => sum(Array.from(stages, (stage) => Math.log1p(seenIn(stage))));
  const blueprints: Blueprint[] = [];
  for (const log of earlier) {
    if (blueprints.length >= present.effort * MAX_EARLIER_RUNS) break;
    yield;
    const blueprint = blueprintOf(log);
    if (seen(matchesOf(present, blueprint).values()) >= MIN_SHARED * seen(present.stages.values()))
      blueprints.push(blueprint);
  }
  if (!blueprints[0]) return undefined;
  const influence = influenceIn(blueprints);
  if (!present.log.facts.reportsStarts) supposeRunning(present, planOf(present, blueprints[0], influence));
  const plans: Plan[] = [];
  for (const blueprint of blueprints) {
    yield;
    plans.push(planOf(present, blueprint, influence));
  }

  const weights = plans.map((plan) => likenessOf(plan, blueprints[0]!));
  const scenarios: Scenario[] = [];
  const samples: number[] = [];
  for (const [at, plan] of plans.entries()) {
    yield;
    const weight = weights[at]! / sum(weights);
    const { played, quantile } = timeLeftBy(plan, present, doubts, plans.length);
    const count = Math.round(weight * SAMPLES);
    for (let index = 0; index < count; index++) samples.push(quantile((index + 0.5) / count));
    scenarios.push({ plan, played, weight });
  }
  return { secondsLeft: ascending(samples), scenarios: scenarios.sort((a, b) => b.weight - a.weight) };
}

/** An earlier run counts the more, the less it had to be stretched, and the closer its length was to the latest one's. */
function likenessOf({ pace, blueprint }: Plan, latest: Blueprint): number {
  const drift = Math.log((1 + blueprint.shape.seconds) / (1 + latest.shape.seconds));
  return (
    1 / (LEAST_UNLIKENESS + pace.scatter ** 2 + (2 * Math.log(pace.overall)) ** 2) / (1 + (drift / LENGTH_NOISE) ** 2)
  );
}

function timeLeftBy(plan: Plan, { now, shape }: Present, { isUnfamiliar, isPartial }: Doubts, plans: number) {
  const { nodes, slots, blueprint, pace, size, growing } = plan;
  const playAt = play(nodes, slots);
  const quiet = nodes.length > 0 ? 0 : now - (shape.ends.at(-1) ?? 0);
  const secondsIn = ({ seconds }: Played) =>
    seconds * blueprint.stretch + Math.max(0, closingOf(blueprint.shape) - quiet);
  const played = playAt(0.5);
  const median = secondsIn(played);
  // What the plan gets wrong shrinks more slowly than the time left does.
  const late = ((now + median + 1) / (median + 1)) ** (1 / 4);
  const unlike = Math.hypot(pace.scatter, Math.log(pace.overall), Math.log(size));
  const common =
    late *
    Math.hypot(SPREAD.least * (1 + 1 / plans), SPREAD.perUnlikeness * unlike, isUnfamiliar ? SPREAD.unfamiliar : 0);
  const [below, above] = [0.05, 0.95].map((level) => {
    const ofTasks = Math.log((secondsIn(playAt(level)) + 1) / (median + 1)) / LOGIT_95;
    return Math.min(1, Math.hypot(common, ofTasks, level > 0.5 && (isPartial || growing) ? SPREAD.moreToCome : 0));
  });
  return { played, quantile: (level: number) => quantileOf({ median, spread: level < 0.5 ? below! : above! }, level) };
}

/** Without start events, the tasks that are ready are taken to have started as the latest slots came free. */
function supposeRunning(present: Present, { nodes, slots, matches }: Plan): void {
  const { shape, now } = present;
  let free = slots;
  const ready = nodes.filter(({ piece, parents }) => piece?.state === "expected" && parents.length === 0);
  const started = ready.filter(({ piece }, at) => (free -= piece!.tasks * piece!.width) >= 0 || at === 0);
  for (const [at, { task, piece, lag }] of started.entries()) {
    const stage = stageIn(present, matches.get(task)?.task ?? task);
    const submitted = shape.ends.at(at - started.length) ?? 0;
    const elapsed = Math.max(0, now - submitted - lag);
    stage.running.push({ tasks: piece!.tasks, width: piece!.width, submitted, rank: seenIn(stage), elapsed });
  }
}
