import type { Quantiles, WorkflowForecast } from "@runcast/contract";
import { quantilesOf, rounded, sortedQuantile, sum } from "@runcast/model";
import { datesIn } from "../dates.ts";
import { type Oracle, PlanningError } from "../oracle.ts";
import { estimateSteps } from "./estimates.ts";
import { longestChain, remainingGraph, type Step } from "./graph.ts";
import { readWorkflow, type WfFormatReader } from "./read.ts";
import { queueSecondsOf, simulate } from "./simulate.ts";

/** Independent errors would average out, and promise a large workflow's finish to the minute. */
const DEFAULT_CORRELATION = 0.3;

export interface WorkflowOracle extends Oracle {
  readWfFormat: WfFormatReader;
}

/** When the workflow will finish and at what cost, from many simulated runs of the work that is left. */
export async function forecastWorkflow(
  params: unknown,
  oracle: WorkflowOracle,
  nowMs: number,
): Promise<WorkflowForecast> {
  const { settings, tasks } = await readWorkflow(params, oracle, oracle.readWfFormat);
  const { slots = Number.POSITIVE_INFINITY, correlation = DEFAULT_CORRELATION, deadlineSeconds } = settings;
  const graph = await remainingGraph(tasks, settings, oracle);
  await oracle.giveWay();
  const { steps, early } = graph;
  const isPriced = tasks.some(({ pricePerHour }) => pricePerHour !== undefined);
  requireRunnable(steps, slots, isPriced);

  const { durations, unknown, warnings } = await estimateSteps(graph, oracle, {
    learnsCorrelation: settings.correlation === undefined,
  });
  const outcomes = await simulate(steps, durations, { slots, correlation }, oracle);
  const medians = steps.map((step, at) => queueSecondsOf(step) + durations.median(at));
  const chain = longestChain(graph, medians);
  const running = steps.filter(({ elapsedSeconds }) => elapsedSeconds !== undefined).length;
  if (early[0])
    warnings.unshift(`unfinished-parent: ${early[0].id} has started, but a parent is not listed as finished`);
  const outline = {
    criticalPath: chain.map((at) => ({
      id: steps[at]!.task.id,
      task: steps[at]!.task.task,
      seconds: rounded(medians[at]!),
    })),
    criticalPathSeconds: rounded(sum(chain.map((at) => medians[at]!))),
    tasks: { finished: tasks.length - steps.length, running, pending: steps.length - running },
    warnings: warnings.length > 0 ? warnings : undefined,
  };

  const quantiles = quantilesAmong(outcomes.seconds);
  if (unknown.length > 0) return { seconds: null, unknown, withoutUnknown: quantiles, ...outline };
  return {
    seconds: quantiles.p50,
    quantiles,
    finishAt: datesIn(quantiles, nowMs),
    cost: isPriced ? quantilesAmong(outcomes.costs) : undefined,
    deadlineChance: deadlineSeconds === undefined ? undefined : shareWithin(outcomes.seconds, deadlineSeconds),
    ...outline,
  };
}

function requireRunnable(steps: Step[], slots: number, isPriced: boolean): void {
  for (const { task } of steps) {
    const name = JSON.stringify(task.id);
    if ((task.slots ?? 1) > slots)
      throw new PlanningError("slots", `${name} needs ${task.slots}, and there are ${slots}`);
    // A total over only some of the tasks would pass for the whole.
    if (isPriced && task.pricePerHour === undefined)
      throw new PlanningError("pricePerHour", `${name} has none, though other tasks do`);
  }
}

function quantilesAmong(sorted: Float64Array): Quantiles {
  return quantilesOf({ quantile: (level) => sortedQuantile(sorted, level) });
}

function shareWithin(values: Float64Array, bound: number): number {
  return rounded(values.filter((value) => rounded(value) <= bound).length / values.length);
}
