import type { TaskEvent } from "@runcast/contract";
import { clamp } from "@runcast/model";
import { type Job, Scheduler } from "../workflow/simulate.ts";
import { type Belief, quantileOf, timeLeft } from "./belief.ts";
import { tasksIn } from "./present.ts";

/** In a larger run, neighbours in a stage are played as one job. */
const MAX_JOBS = 1_500;
/** A bundle of tasks takes at most this share of the slots, and is that much longer instead. */
const MAX_BUNDLE_SHARE = 1 / 4;

/** A stage that another one waits for. */
export interface Link {
  task: string;
  /** The other waits for all of its tasks, and not just for those on the same data. */
  isBarrier: boolean;
  /** Both work sample by sample, so they grow and shrink together. */
  scales: boolean;
}

/** Like tasks that are not finished. */
export interface Piece {
  state: "running" | "queued" | "expected";
  tasks: number;
  /** Of each task. */
  width: number;
  seconds: Belief;
  elapsed: number;
  /** Of one of them, once they are known. */
  event?: TaskEvent;
}

export interface StagePlan {
  task: string;
  links: Link[];
  /** The engine's delay before each of its tasks. */
  lag: number;
  finished: number;
  /** Running, then queued, then expected, each in the order in which they should end. */
  pieces: Piece[];
  /** Until the first of its queued tasks can start. */
  queueWait?: Belief;
  /** Until its expected tasks that are ready start, where something unseen holds them back. */
  unseenWait?: Belief;
}

/** A job, with the tasks or the wait that it stands for. One with neither only joins its parents. */
export interface Node {
  task: string;
  parents: number[];
  lag: number;
  piece?: Piece;
  wait?: Belief;
}

export const bundleSizeFor = (tasks: number) => Math.max(1, Math.ceil(tasks / MAX_JOBS));

/** Calls `make` with the last of each `size` items, and their number. */
export function bundled<Item, Result>(items: Item[], size: number, make: (last: Item, count: number) => Result) {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => {
    const end = Math.min(items.length, (at + 1) * size);
    return make(items[end - 1]!, end - at * size);
  });
}

/**
 * Ties the stages' tasks together, with every parent before its children. Two linked stages are cut into as many lanes
 * as the smaller has tasks, and a task waits for those in its own lane. That covers one to one, scatter and gather.
 */
export function layOut(stages: StagePlan[]): Node[] {
  const nodes: Node[] = [];
  /** For each stage: its tasks in all, and the node of each that is not finished. */
  const laid = new Map<string, { tasks: number; finished: number; nodeOf: number[]; joins: Map<string, number[]> }>();

  function awaited({ task, isBarrier }: Link, from: number, to: number, tasks: number): number[] {
    const earlier = laid.get(task);
    if (!earlier?.nodeOf.length) return [];
    const lanes = isBarrier ? 1 : Math.min(tasks, earlier.tasks);
    const edgeOf = (lane: number) => Math.max(0, Math.floor((lane * earlier.tasks) / lanes) - earlier.finished);
    const [first, last] = [edgeOf(Math.floor((from * lanes) / tasks)), edgeOf(Math.ceil((to * lanes) / tasks))];
    if (!earlier.joins.has(`${first} ${last}`)) {
      const parents = [...new Set(earlier.nodeOf.slice(first, last))];
      earlier.joins.set(`${first} ${last}`, parents.length > 1 ? [nodes.push({ task, parents, lag: 0 }) - 1] : parents);
    }
    return earlier.joins.get(`${first} ${last}`)!;
  }

  for (const { task, links, lag, finished, pieces, queueWait, unseenWait } of stages) {
    const tasks = finished + tasksIn(pieces);
    const gates = new Map<Belief, number>();
    const behind = (wait?: Belief) => {
      if (wait && !gates.has(wait)) gates.set(wait, nodes.push({ task, parents: [], lag: 0, wait }) - 1);
      return wait ? [gates.get(wait)!] : [];
    };
    const nodeOf: number[] = [];
    for (const piece of pieces) {
      const from = finished + nodeOf.length;
      const isExpected = piece.state === "expected";
      const parents = isExpected ? links.flatMap((link) => awaited(link, from, from + piece.tasks, tasks)) : [];
      if (piece.state === "queued") parents.push(...behind(queueWait));
      else if (isExpected && parents.length === 0) parents.push(...behind(unseenWait));
      const node = nodes.push({ task, parents, lag: isExpected ? lag : 0, piece }) - 1;
      for (let count = 0; count < piece.tasks; count++) nodeOf.push(node);
    }
    laid.set(task, { tasks, finished, nodeOf, joins: new Map() });
  }
  return nodes;
}

export interface Played {
  seconds: number;
  /** For each node. */
  lengths: number[];
  ends: number[];
}

/** Gives a function that plays the nodes, with every uncertain time at one level of its distribution. */
export function play(nodes: Node[], slots: number): (level: number) => Played {
  const rounds = nodes.map(({ piece }) =>
    piece && piece.state !== "running"
      ? clamp((piece.tasks * piece.width) / (MAX_BUNDLE_SHARE * slots), 1, piece.tasks)
      : 1,
  );
  const jobs = nodes.map(({ parents, lag, piece }, at): Job => {
    const width = piece ? (piece.tasks * piece.width) / rounds[at]! : 0;
    return { parents, width, waitSeconds: lag * rounds[at]!, isRunning: piece?.state === "running" };
  });
  const scheduler = new Scheduler(jobs, slots);
  return (level) => {
    const lengths = nodes.map(({ piece, wait }, at) =>
      piece ? rounds[at]! * timeLeft(piece.seconds, piece.elapsed, level) : wait ? quantileOf(wait, level) : 0,
    );
    return { seconds: scheduler.play(lengths), lengths, ends: nodes.map((_, at) => scheduler.endOf(at)) };
  };
}
