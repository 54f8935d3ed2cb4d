import { seededRandom } from "@runcast/learners";
import { clamp, sum } from "@runcast/model";
import type { Oracle } from "../oracle.ts";
import type { Durations } from "./durations.ts";
import { EndTimes } from "./end-times.ts";
import type { Step } from "./graph.ts";

/** Trials are spent from a budget of work, so that a large workflow takes about as long as a middling one. */
const TASK_BUDGET = 2_000_000;
const EDGES_PER_TASK_OF_WORK = 20;
const MIN_TRIALS = 200;
const MAX_TRIALS = 4_000;
/** The same question gets the same answer. */
const SEED = 1;

/** Each in ascending order, one per trial. */
export interface Outcomes {
  seconds: Float64Array;
  costs: Float64Array;
}

export async function simulate(
  steps: Step[],
  durations: Durations,
  { slots, correlation }: { slots: number; correlation: number },
  oracle: Oracle,
): Promise<Outcomes> {
  const work = steps.length + sum(steps.map(({ parents }) => parents.length)) / EDGES_PER_TASK_OF_WORK;
  const trials = Math.round(clamp(TASK_BUDGET / work, MIN_TRIALS, MAX_TRIALS));
  const finishTimeOf = engineFor(steps, slots);
  const pricesPerSecond = Float64Array.from(steps, ({ task }) => (task.pricePerHour ?? 0) / 3600);
  const random = seededRandom(SEED);
  const drawn = new Float64Array(steps.length);
  const seconds = new Float64Array(trials);
  const costs = new Float64Array(trials);
  for (let trial = 0; trial < trials; trial++) {
    durations.draw(drawn, correlation, random);
    seconds[trial] = finishTimeOf(drawn);
    costs[trial] = drawn.reduce((total, each, at) => total + each * pricesPerSecond[at]!, 0);
    await oracle.giveWay();
  }
  return { seconds: seconds.sort(), costs: costs.sort() };
}

export function queueSecondsOf({ task, elapsedSeconds }: Step): number {
  return elapsedSeconds === undefined ? (task.queueSeconds ?? 0) : 0;
}

/** Plays the workflow as engines do: tasks take slots in the order in which they became ready. */
function engineFor(steps: Step[], slots: number): (secondsLeft: Float64Array) => number {
  const widths = Float64Array.from(steps, ({ task }) => task.slots ?? 1);
  const waits = Float64Array.from(steps, queueSecondsOf);
  const parentCounts = Int32Array.from(steps, ({ parents }) => parents.length);
  const childrenOf = steps.map(({ children }) => children);
  const isRunning = (at: number) => steps[at]!.elapsedSeconds !== undefined;
  const running = [...steps.keys()].filter(isRunning);
  const readyNow = [...steps.keys()].filter((at) => parentCounts[at] === 0 && !isRunning(at));
  const awaited = new Int32Array(steps.length);
  const line = new Int32Array(steps.length);
  const ends = new EndTimes(steps.length);

  return (secondsLeft) => {
    awaited.set(parentCounts);
    line.set(readyNow);
    let [head, tail, free, now] = [0, readyNow.length, slots, 0];
    const start = (at: number) => {
      free -= widths[at]!;
      ends.add(at, now + waits[at]! + secondsLeft[at]!);
    };
    for (const at of running) start(at);
    for (;;) {
      while (head < tail && widths[line[head]!]! <= free) start(line[head++]!);
      if (ends.size === 0) return now;
      const done = ends.takeFirst();
      now = ends.endOf(done);
      free += widths[done]!;
      for (const child of childrenOf[done]!) if (--awaited[child]! === 0) line[tail++] = child;
    }
  };
}
