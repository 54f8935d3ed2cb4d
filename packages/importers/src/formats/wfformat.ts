import type { TaskEventInput } from "@runcast/contract";
import { isObject } from "../text/json.ts";
import { parseTime } from "../values/dates.ts";
import { ValueError } from "../values/errors.ts";
import { digest, known } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import type { ImportContext, JsonFormat } from "./format.ts";
import { attempt } from "./rows.ts";
import { parseWfFormat, type WorkflowTask } from "./wfformat-document.ts";

export const wfFormat: JsonFormat = {
  name: "wfformat",
  recognises: (record) => isObject(record.workflow) && !("task" in record),
  createReader: (context) => ({
    async *read(records, path) {
      for await (const record of records) {
        if (!record.ok) throw new Error(record.reason);
        const { identity, tasks } = parseWfFormat(record.value);
        const run = digest(identity);
        for (const task of parentsFirst(tasks)) yield attempt(path, record.line, () => wfEvent(task, run, context));
      }
    },
  }),
};

function wfEvent(workflowTask: WorkflowTask, run: string, { toEpochMs }: ImportContext): TaskEventInput {
  const { id, task, parents, inputs, machine, execution } = workflowTask;
  if (!execution) throw new ValueError("a task with no runtimeInSeconds", id);
  // Some instances write dates such as 12-19-20, in an order that they do not state.
  const start = /^\d{4}/.test(execution.startedAt ?? "")
    ? parseTime(execution.startedAt?.slice(0, 50) ?? "")
    : undefined;
  const startedMs =
    start && (start.offsetMs === undefined ? toEpochMs(start.wallClockMs) : start.wallClockMs - start.offsetMs);
  return {
    id: `${run}/${id}`,
    task,
    run,
    parents: parents.length > 0 ? parents.map((parent) => `${run}/${parent}`) : undefined,
    machine,
    inputs: known(inputs),
    ...timeline({ startedMs, durationSeconds: execution.durationSeconds }),
    usage: known(execution.usage),
  };
}

/** Most instances have no times, so their order is all that tells what had finished before a task. */
function parentsFirst(tasks: WorkflowTask[]): Set<WorkflowTask> {
  const children = new Map(tasks.map(({ id }) => [id, [] as WorkflowTask[]]));
  const waitingFor = new Map(tasks.map((task) => [task, task.parents.filter((id) => children.has(id)).length]));
  for (const task of tasks) for (const parent of task.parents) children.get(parent)?.push(task);

  const ordered = new Set(tasks.filter((task) => waitingFor.get(task) === 0));
  for (const { id } of ordered) {
    for (const child of children.get(id) ?? []) {
      waitingFor.set(child, (waitingFor.get(child) ?? 0) - 1);
      if (waitingFor.get(child) === 0) ordered.add(child);
    }
  }
  // Tasks on a cycle never come up above.
  for (const task of tasks) ordered.add(task);
  return ordered;
}
