import type { Scenario } from "./outlook.ts";
import { type Present, tasksIn } from "./present.ts";
import type { Circumstances } from "./source.ts";

const FEW_RUNS = 3;
const MAX_NAMED = 20;

/**
 * Why earlier runs may not describe this one: by what its finished tasks did, or by what its open ones state.
 * It `isBlind` while more of its tasks have inputs beyond all experience than have finished.
 */
export function doubtAbout(workflow: string, { log, stages, shape }: Present, { source }: Circumstances) {
  for (const { task, running, queued } of stages.values()) {
    const event = (running[0] ?? queued[0])?.event;
    if (!event) continue;
    const { doubt, novelties, pool } = source.familiarityOf({ ...event, run: undefined, limits: undefined });
    if (!doubt || pool.seen.runs === 0) continue;
    const isBeyond = novelties.some(({ code }) => code === "input-out-of-range");
    const isBlind = isBeyond && tasksIn([...running, ...queued]) > shape.spans.length;
    return { reason: `for ${task}, ${doubt}`, isBlind };
  }
  const behaviour = source.behaviourOf(workflow, log.facts.name);
  const isUnlike = behaviour === "larger" || behaviour === "slower";
  return isUnlike ? { reason: `this run is ${behaviour} than earlier ones`, isBlind: false } : undefined;
}

export function warningsOn(present: Present, scenarios: Scenario[]): string[] {
  const usual = new Set(
    scenarios.flatMap(({ plan: { blueprint, matches } }) => [
      ...blueprint.stages.map(({ task }) => matches.get(task)?.task ?? task),
      ...(blueprint.log.facts.graph ?? []).map(({ task }) => task),
    ]),
  );
  const newTasks = [...present.stages.keys(), ...plannedButUnseen(present)].filter((task) => !usual.has(task));
  const { growing } = scenarios[0]!.plan;
  return [
    ...(scenarios.length < FEW_RUNS * present.effort
      ? [`few-runs: it rests on ${scenarios.length} of the workflow's runs`]
      : []),
    ...(present.log.facts.reportsStarts || present.started === 0
      ? []
      : ["no-start-events: which tasks are running is inferred from earlier runs"]),
    ...(growing ? [`larger-run: ${growing} has more tasks than before, and more may come`] : []),
    ...newTasks.slice(0, MAX_NAMED).map((task) => `new-task: ${task} is in no earlier run, so it may add time`),
  ];
}

export function plannedButUnseen({ log, stages }: Present): string[] {
  return (log.facts.graph ?? []).map(({ task }) => task).filter((task) => !stages.has(task));
}
