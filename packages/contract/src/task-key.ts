export interface TaskType {
  workflow: string;
  task: string;
}

/** Names a task type unambiguously, whatever characters its names hold. */
export type TaskKey = string & { readonly brand: "TaskKey" };

export function taskKey({ workflow, task }: TaskType): TaskKey {
  return JSON.stringify([workflow, task]) as TaskKey;
}

export function taskTypeOf(key: TaskKey): TaskType {
  const [workflow, task] = JSON.parse(key) as [string, string];
  return { workflow, task };
}
