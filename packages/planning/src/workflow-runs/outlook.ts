import type { RunLog } from "@runcast/model";
import { latest, type StageEnd, stageEndsOf } from "./chain.ts";
import { type Comparison, compare } from "./comparison.ts";
import { influenceOf } from "./influence.ts";
import { observe } from "./observed.ts";
import { orderOf } from "./order.ts";
import { type Scenario, scenariosOf } from "./scenarios.ts";
import { shapeOf } from "./shape.ts";
import { timesLeft } from "./times-left.ts";
import type { Weighted } from "./weighted.ts";
import type { Work } from "./work.ts";

/** What is expected of the rest of a run under way. */
export interface Outlook {
  secondsLeft: Weighted[];
  scenarios: Scenario[];
  /** The scenario of greatest weight, which supplies the details. */
  likeliest: Scenario;
  /** Its unfinished stages, and the longest chain of them from first to last. */
  ends: StageEnd[];
  chain: StageEnd[];
}

/** Needs at least one reference. It reads the logs only before it first gives way, since they may change meanwhile. */
export function* outlookOf(run: RunLog, references: RunLog[], nowMs: number): Work<Outlook> {
  const shapes = references.map(shapeOf);
  const observed = observe(run, nowMs, shapes[0]);
  const stated = new Map([...references.toReversed(), run].flatMap((log) => [...log.statedOrder()]));
  const planned = run.facts.graph && new Set(run.facts.graph.map(({ task }) => task));
  yield;
  const lessons = { order: orderOf(shapes, stated), influence: influenceOf(shapes), planned };
  const comparisons: Comparison[] = [];
  for (const shape of shapes) {
    yield;
    comparisons.push(compare(observed, shape, lessons));
  }
  const scenarios = scenariosOf(comparisons);
  const secondsLeft: Weighted[] = [];
  for (const scenario of scenarios) secondsLeft.push(...(yield* timesLeft(scenario)));
  const likeliest = scenarios.reduce((best, scenario) => (scenario.weight > best.weight ? scenario : best));
  const ends = stageEndsOf(likeliest.comparison)(0.5, likeliest.pace);
  const chain: StageEnd[] = [];
  for (let end = latest(ends); end; end = end.behind) chain.unshift(end);
  return { secondsLeft, scenarios, likeliest, ends, chain };
}
