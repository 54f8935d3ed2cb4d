import { inSlices, type Oracle, PlanningError } from "../oracle.ts";
import type { Settings, Task } from "./read.ts";

const MAX_NAMED_IN_CYCLE = 20;

/** A task that is not finished. */
export interface Step {
  task: Task;
  /** Present once it is running. */
  elapsedSeconds?: number;
  /** Positions in the list of steps. */
  parents: number[];
  children: number[];
}

/** The work that is left. */
export interface Graph {
  /** In the order given. */
  steps: Step[];
  /** Positions, with every parent before its children. */
  order: number[];
  /** Tasks said to have started although a parent is not finished. */
  early: Task[];
}

const quoted = (id: string) => JSON.stringify(id);

export async function remainingGraph(tasks: Task[], settings: Settings, oracle: Oracle): Promise<Graph> {
  const positions = new Map<string, number>();
  for (const [at, { id }] of tasks.entries()) {
    if (positions.has(id)) throw new PlanningError(`tasks.${at}.id`, `two tasks have the id ${quoted(id)}`);
    positions.set(id, at);
  }
  const positionOf = (id: string, field: string) => {
    const at = positions.get(id);
    if (at === undefined) throw new PlanningError(field, `no task has the id ${quoted(id)}`);
    return at;
  };
  const whole = await inSlices(tasks, oracle, (slice, start) =>
    slice.map((task, at): Step => {
      const missing = task.parents?.find((id) => !positions.has(id));
      if (missing !== undefined) {
        const problem = `${quoted(task.id)} has the parent ${quoted(missing)}, which is not among the tasks`;
        throw new PlanningError(`tasks.${start + at}.parents`, problem);
      }
      return { task, parents: Array.from(new Set(task.parents), (id) => positions.get(id)!), children: [] };
    }),
  );
  const order = topologicalOrder(withChildren(whole));
  await oracle.giveWay();

  const finished = new Set(settings.finished?.map((id, at) => positionOf(id, `finished.${at}`)));
  for (const [at, { id, elapsedSeconds }] of (settings.running ?? []).entries()) {
    const position = positionOf(id, `running.${at}.id`);
    if (finished.has(position)) throw new PlanningError(`running.${at}.id`, `${quoted(id)} is also listed as finished`);
    whole[position]!.elapsedSeconds = elapsedSeconds;
  }
  return withoutFinished(whole, order, finished);
}

function withoutFinished(whole: Step[], order: number[], finished: Set<number>): Graph {
  let count = 0;
  const moved = whole.map((_, at) => (finished.has(at) ? -1 : count++));
  const remaining = (list: number[]) => list.map((at) => moved[at]!).filter((at) => at >= 0);
  const steps: Step[] = [];
  const early: Task[] = [];
  for (const [at, { task, elapsedSeconds, parents }] of whole.entries()) {
    const awaited = remaining(parents);
    const hasStarted = finished.has(at) || elapsedSeconds !== undefined;
    if (hasStarted && awaited.length > 0) early.push(task);
    if (!finished.has(at)) steps.push({ task, elapsedSeconds, parents: hasStarted ? [] : awaited, children: [] });
  }
  return { steps: withChildren(steps), order: remaining(order), early };
}

function withChildren(steps: Step[]): Step[] {
  for (const [at, { parents }] of steps.entries()) for (const parent of parents) steps[parent]!.children.push(at);
  return steps;
}

function topologicalOrder(steps: Step[]): number[] {
  const awaited = steps.map(({ parents }) => parents.length);
  const order = [...steps.keys()].filter((at) => awaited[at] === 0);
  for (const at of order) for (const child of steps[at]!.children) if (--awaited[child]! === 0) order.push(child);
  if (order.length < steps.length) throw new PlanningError("tasks", `there is a cycle: ${cycleAmong(steps, awaited)}`);
  return order;
}

/** Every task that is still waiting has a parent that is too, so a walk up from any of them must come round. */
function cycleAmong(steps: Step[], awaited: number[]): string {
  const walked = new Set<number>();
  let at = awaited.findIndex((count) => count > 0);
  while (!walked.has(at)) {
    walked.add(at);
    at = steps[at]!.parents.find((parent) => awaited[parent]! > 0)!;
  }
  const walk = [...walked];
  const ids = [...walk.slice(walk.indexOf(at)), at].reverse().map((each) => quoted(steps[each]!.task.id));
  const unnamed = ids.length - 1 - MAX_NAMED_IN_CYCLE;
  return (unnamed > 0 ? ids.toSpliced(MAX_NAMED_IN_CYCLE, unnamed, `(${unnamed} more)`) : ids).join(" -> ");
}

/** The chain with the greatest total of `seconds`, from first to last. */
export function longestChain(
  { steps, order }: { steps: Pick<Step, "parents">[]; order: Iterable<number> },
  seconds: ArrayLike<number>,
): number[] {
  const ends = new Float64Array(steps.length);
  const previous = new Int32Array(steps.length).fill(-1);
  let last = -1;
  for (const at of order) {
    for (const parent of steps[at]!.parents) if (ends[parent]! > (ends[previous[at]!] ?? -1)) previous[at] = parent;
    ends[at] = (ends[previous[at]!] ?? 0) + seconds[at]!;
    if (ends[at]! >= (ends[last] ?? 0)) last = at;
  }
  const chain: number[] = [];
  for (let at = last; at >= 0; at = previous[at]!) chain.push(at);
  return chain.reverse();
}

/** For each step, the first that works on the same data: by its subject, or else along a chain that does not branch. */
export function strandsOf({ steps, order }: Graph): Int32Array {
  const strands = new Int32Array(steps.length);
  const firstOn = new Map<string, number>();
  for (const at of order) {
    const { task, parents } = steps[at]!;
    const continuesChain = parents.length === 1 && steps[parents[0]!]!.children.length === 1;
    if (task.subject === undefined) strands[at] = continuesChain ? strands[parents[0]!]! : at;
    else firstOn.set(task.subject, (strands[at] = firstOn.get(task.subject) ?? at));
  }
  return strands;
}
