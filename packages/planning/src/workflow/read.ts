import {
  DEFAULT_WORKFLOW,
  type ForecastRequest,
  forecastRequestSchema,
  LIMITS,
  type WorkflowTaskSpec,
  workflowTaskSchema,
} from "@runcast/contract";
import { z } from "zod";
import { checked, inSlices, type Oracle, PlanningError } from "../oracle.ts";

export interface WfFormatTasks {
  tasks: Pick<WorkflowTaskSpec, "id" | "task" | "parents" | "inputs" | "machine">[];
}

export type WfFormatReader = (document: unknown) => Promise<WfFormatTasks> | WfFormatTasks;

/** A task with the workflow's shared fields filled in. */
export type Task = WorkflowTaskSpec & { workflow: string };

export type Settings = Omit<ForecastRequest, "tasks" | "wfformat">;

/** The tasks are left out here, to be checked a few at a time. */
const outlineSchema = forecastRequestSchema.extend({ tasks: z.array(z.unknown()).optional() });
const bareWfFormatSchema = z.object({ workflow: z.object({}) });

/** A WfFormat document on its own stands for a request with every default. */
export function asForecastRequest(params: unknown): unknown {
  return bareWfFormatSchema.safeParse(params).success ? { wfformat: params } : params;
}

export async function readWorkflow(
  params: unknown,
  oracle: Oracle,
  readWfFormat: WfFormatReader,
): Promise<{ settings: Settings; tasks: Task[] }> {
  const { tasks: listed, wfformat, ...settings } = checked(outlineSchema, asForecastRequest(params));
  if ((listed === undefined) === (wfformat === undefined))
    throw new PlanningError("tasks", "give either tasks or wfformat");
  const given = listed ?? (await tasksOfWfFormat(wfformat, settings, readWfFormat));
  if (given.length > LIMITS.workflowTasks) throw new PlanningError("tasks", `more than ${LIMITS.workflowTasks} tasks`);

  const { workflow = DEFAULT_WORKFLOW, run, machine, pricePerHour, queueSeconds, fallbackSeconds } = settings;
  let edges = 0;
  const tasks = await inSlices(given, oracle, (slice, start) =>
    slice.map((item, at): Task => {
      const task = checked(workflowTaskSchema, item, `tasks.${start + at}`);
      edges += task.parents?.length ?? 0;
      if (edges > LIMITS.workflowEdges)
        throw new PlanningError("tasks", `more than ${LIMITS.workflowEdges} parents in all`);
      return {
        ...task,
        workflow: task.workflow ?? workflow,
        run: task.run ?? run,
        machine: task.machine ?? machine,
        pricePerHour: task.pricePerHour ?? pricePerHour,
        queueSeconds: task.queueSeconds ?? queueSeconds,
        fallbackSeconds: task.fallbackSeconds ?? fallbackSeconds,
      };
    }),
  );
  return { settings, tasks };
}

/** Recorded durations are left behind, and recorded machines too where the caller names one for this run. */
async function tasksOfWfFormat(
  document: unknown,
  settings: Settings,
  readWfFormat: WfFormatReader,
): Promise<unknown[]> {
  try {
    const { tasks } = await readWfFormat(document);
    return tasks.map(({ id, task, parents, inputs, machine }) => ({
      id,
      task,
      parents,
      inputs,
      machine: settings.machine ?? machine,
    }));
  } catch (error) {
    throw new PlanningError("wfformat", (error as Error).message);
  }
}
