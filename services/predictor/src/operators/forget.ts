import {
  DEFAULT_WORKFLOW,
  type ForgetRequest,
  type TaskKey,
  type TaskType,
  taskKey,
  taskTypeOf,
} from "@runcast/contract";
import { InvalidInput, needing } from "@runcast/service-kit";
import { forgetDecisions, retainedRuns, type Store, storedPools, storedTaskTypes } from "@runcast/store";
import { knownKey } from "./task-types.ts";

export interface Selection {
  taskTypes: TaskKey[];
  /** Histories of one-off names. */
  pools: TaskKey[];
  /** Runs that match the pattern, but share a history with one-off names that do not. */
  oneOffRunsLeft: number;
}

/** What a request to forget names. One that names nothing is refused, since it is most likely mistyped. */
export async function selectForgotten(store: Store, request: ForgetRequest, running: TaskType[]): Promise<Selection> {
  const { task, pattern, oneOffs, workflowPattern, workflow = DEFAULT_WORKFLOW } = request;
  // A task type whose runs have only started has nothing stored, but it is known.
  const started = new Set(running.map(taskKey));
  if (task !== undefined) {
    const key = taskKey({ workflow, task });
    return {
      taskTypes: [started.has(key) ? key : await knownKey(store, { workflow, task })],
      pools: [],
      oneOffRunsLeft: 0,
    };
  }

  const isInWorkflow = (key: TaskKey) =>
    workflowPattern === undefined
      ? taskTypeOf(key).workflow === workflow
      : matches(workflowPattern, taskTypeOf(key).workflow);
  const [stored, allPools] = await needing("Redis", Promise.all([storedTaskTypes(store), storedPools(store)]));
  const types = [...new Set([...stored, ...started])];
  const taskTypes = oneOffs
    ? []
    : types.filter((key) => isInWorkflow(key) && matches(pattern ?? "*", taskTypeOf(key).task));
  const selection: Selection = { taskTypes, pools: [], oneOffRunsLeft: 0 };
  for (const pool of allPools.filter(isInWorkflow)) {
    // One-off names are learned together, so their history goes whole or not at all.
    const { matching, others } =
      pattern === undefined ? { matching: 1, others: 0 } : await needing("Redis", tally(store, pool, pattern));
    if (others === 0) selection.pools.push(pool);
    else selection.oneOffRunsLeft += matching;
  }
  if (taskTypes.length + selection.pools.length + selection.oneOffRunsLeft > 0) return selection;

  const field = (["pattern", "oneOffs", "workflowPattern"] as const).find((name) => request[name]) ?? "workflow";
  throw new InvalidInput(`${field}: matches nothing in workflow ${JSON.stringify(workflowPattern ?? workflow)}`, field);
}

/** Deletes the decisions about task types whose histories have just been deleted. */
export async function forgetInRecord(store: Store, { taskTypes, pools }: Omit<Selection, "oneOffRunsLeft">) {
  const [named, left] = [new Set(taskTypes), new Set(await storedTaskTypes(store))];
  const pooled = new Set(pools.map((key) => taskTypeOf(key).workflow));
  for (const workflow of new Set([...taskTypes, ...pools].map((key) => taskTypeOf(key).workflow))) {
    await forgetDecisions(store, workflow, (task) => {
      const key = taskKey({ workflow, task });
      return named.has(key) || (pooled.has(workflow) && !left.has(key));
    });
  }
}

async function tally(store: Store, pool: TaskKey, pattern: string) {
  const counts = { matching: 0, others: 0 };
  for await (const { event } of retainedRuns(store, [pool]))
    counts[matches(pattern, event.task) ? "matching" : "others"] += 1;
  return counts;
}

/** `*` stands for any text. No regular expression is built, as one with many stars can take very long. */
export function matches(pattern: string, name: string): boolean {
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop();
  if (tail === undefined) return name === head;
  let end = head.length;
  for (const part of middle) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return name.startsWith(head) && name.endsWith(tail) && end + tail.length <= name.length;
}
