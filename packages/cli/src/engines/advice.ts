import { DEFAULT_WORKFLOW, type GuardedLimits, type LimitAdvice } from "@runcast/contract";
import { type Engine, engineUnits } from "@runcast/planning";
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

/** A task type's limits for its first attempt and each retry, in the engine's units. Empty where declined. */
export interface Ladder {
  task: string;
  samples: number;
  minutes: number[];
  megabytes: number[];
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

/** The ladders of the task types that have advice. */
export async function ladders(engine: Engine, named: string[], options: AdviceOptions): Promise<Ladder[]> {
  return [...(await adviceByName(engine, named, options))]
    .map(([task, answer]) => ladderOf(engine, task, answer))
    .filter(({ minutes, megabytes }) => minutes.length > 0 || megabytes.length > 0);
}

function tasksIn(workflow: string, types: { workflow: string; task: string }[]): string[] {
  const tasks = new Set(types.filter((type) => type.workflow === workflow).map(({ task }) => task));
  if (tasks.size === 0) {
    const others = [...new Set(types.map((type) => type.workflow))].slice(0, 10).join(", ");
    warn([`the workflow ${workflow} has no runs yet${others && `; --workflow names another, such as ${others}`}`]);
  }
  return [...tasks].sort();
}

function ladderOf(engine: Engine, task: string, advice: LimitAdvice): Ladder {
  const rungs = [advice, ...(advice.retries ?? [])].map(({ seconds, memoryBytes }) =>
    engineUnits(engine, { seconds: seconds ?? undefined, memoryBytes: memoryBytes ?? undefined }),
  );
  const along = (unit: "minutes" | "megabytes") => (rungs[0]?.[unit] ? rungs.flatMap((rung) => rung[unit] ?? []) : []);
  return { task, samples: advice.samples, minutes: along("minutes"), megabytes: along("megabytes") };
}

export function retriesOf({ minutes, megabytes }: Ladder): number {
  return Math.max(minutes.length, megabytes.length) - 1;
}
