import { DEFAULT_WORKFLOW, type GuardedLimits } from "@runcast/contract";
import type { Engine } from "@runcast/planning";
import { ratioOf } from "../planning/arguments.ts";
import { ceilingOf } from "../planning/limits.ts";
import { warn } from "../planning/output.ts";
import { type PlannerOptions, plannerFor } from "../planning/planner.ts";

export interface AdviceOptions extends PlannerOptions {
  risk?: string;
  goal?: "least-waste";
  maxTime?: string;
  maxMemory?: string;
  logOnly?: boolean;
}

/** What the options say about every request. */
export function sharedRequest(engine: Engine, options: AdviceOptions) {
  return {
    workflow: options.workflow ?? DEFAULT_WORKFLOW,
    engine,
    risk: ratioOf("--risk", options.risk),
    goal: options.goal,
    ceiling: ceilingOf(options),
  };
}

/** The advice for each task type. Each is asked about by name alone, so that its answer serves any sample. */
export async function adviceByName(engine: Engine, named: string[], options: AdviceOptions) {
  const request = sharedRequest(engine, options);
  const planner = await plannerFor(options);
  const tasks = named.length > 0 ? named : tasksIn(request.workflow, await planner.taskTypes());
  const answers = new Map<string, GuardedLimits>();
  for (const task of tasks) {
    const answer = await planner.limits({ ...request, task });
    answers.set(task, answer);
    // Inputs are left out on purpose.
    warn(answer.warnings?.filter((text) => !text.startsWith("missing-input")).map((text) => `${task}: ${text}`));
  }
  return answers;
}

function tasksIn(workflow: string, types: { workflow: string; task: string }[]): string[] {
  const tasks = new Set(types.filter((type) => type.workflow === workflow).map(({ task }) => task));
  if (tasks.size === 0) {
    const others = [...new Set(types.map((type) => type.workflow))].slice(0, 10).join(", ");
    warn([`the workflow ${workflow} has no runs yet${others && `; --workflow names another, such as ${others}`}`]);
  }
  return [...tasks].sort();
}
