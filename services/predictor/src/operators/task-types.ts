import { type ExportRequest, type TaskKey, type TaskType, taskKey, taskTypeOf } from "@runcast/contract";
import { InvalidInput, needing } from "@runcast/service-kit";
import { isStored, type Store, storedPools, storedTaskTypes } from "@runcast/store";

const SUGGESTED_WORKFLOWS = 5;

/** The task types that match. Names that match none are refused, since they are most likely mistyped. */
async function matchingKeys(
  store: Store,
  { workflow, task }: ExportRequest,
  { mayBeNone = false } = {},
): Promise<TaskKey[]> {
  const all = (await needing("Redis", storedTaskTypes(store))).map(taskTypeOf);
  const namesakes = all.filter((type) => type.task === (task ?? type.task));
  const matches = namesakes.filter((type) => type.workflow === (workflow ?? type.workflow));
  if (matches.length > 0 || mayBeNone || (workflow ?? task) === undefined) return matches.map(taskKey);

  if (task === undefined) throw new InvalidInput(`workflow: there is no ${JSON.stringify(workflow)}`, "workflow");
  if (namesakes.length === 0) throw new InvalidInput(`task: there is no ${JSON.stringify(task)}`, "task");
  const others = namesakes.slice(0, SUGGESTED_WORKFLOWS).map((type) => JSON.stringify(type.workflow));
  throw new InvalidInput(
    `workflow: ${JSON.stringify(task)} is not in ${JSON.stringify(workflow)}, but in ${others.join(", ")}`,
    "workflow",
  );
}

/** The histories that hold these runs. One-off names have none of their own, and come only with their whole workflow. */
export async function exportedKeys(store: Store, request: ExportRequest): Promise<TaskKey[]> {
  const { workflow, task } = request;
  const allPools = task === undefined ? await needing("Redis", storedPools(store)) : [];
  const pools = allPools.filter((key) => workflow === undefined || taskTypeOf(key).workflow === workflow);
  return [...(await matchingKeys(store, request, { mayBeNone: pools.length > 0 })), ...pools];
}

export async function knownKey(store: Store, type: TaskType): Promise<TaskKey> {
  const key = taskKey(type);
  return (await needing("Redis", isStored(store, key))) ? key : (await matchingKeys(store, type))[0]!;
}
