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
  await oracle.giveWay();
  const pricesPerSecond = Float64Array.from(steps, ({ task }) => (task.pricePerHour ?? 0) / 3600);
  const random = seededRandom(SEED);
  const drawn = new Float64Array(steps.length);
  const seconds = new Float64Array(trials);
  const costs = new Float64Array(trials);
  for (let trial = 0; trial < trials; trial++) {
    durations.draw(drawn, correlation, random);
    seconds[trial] = finishTimeOf(drawn);
    costs[trial] = costOf(drawn, pricesPerSecond);
    await oracle.giveWay();
  }
  return { seconds: seconds.sort(), costs: costs.sort() };
}

function costOf(seconds: Float64Array, pricesPerSecond: Float64Array): number {
  let cost = 0;
  for (let at = 0; at < seconds.length; at++) cost += seconds[at]! * pricesPerSecond[at]!;
  return cost;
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
  const firstInLine = Int32Array.from([...running, ...readyNow]);
  const awaited = new Int32Array(steps.length);
  const line = new Int32Array(steps.length);
  const ends = new EndTimes(steps.length);

  return (secondsLeft) => {
    awaited.set(parentCounts);
    line.set(firstInLine);
    let head = 0;
    let tail = firstInLine.length;
    let free = slots;
    let now = 0;
    for (;;) {
      // Tasks that are running already start whether or not there is a slot for them.
      while (head < tail && (head < running.length || widths[line[head]!]! <= free)) {
        const next = line[head++]!;
        free -= widths[next]!;
        ends.add(next, now + waits[next]! + secondsLeft[next]!);
      }
      if (ends.size === 0) return now;
      const done = ends.takeFirst();
      now = ends.endOf(done);
      free += widths[done]!;
      for (const child of childrenOf[done]!) if (--awaited[child]! === 0) line[tail++] = child;
    }
  };
}
