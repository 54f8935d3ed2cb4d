import type { WorkflowForecast } from "@runcast/contract";
import { ascending, rounded, sum } from "@runcast/model";
import { datesIn } from "../dates.ts";
import { type Oracle, PlanningError } from "../oracle.ts";
import { inTurns } from "../work.ts";
import { DEFAULT_CORRELATION } from "./durations.ts";
import { estimateSteps } from "./estimates.ts";
import { longestChain, remainingGraph, type Step } from "./graph.ts";
import { readWorkflow, type WfFormatReader } from "./read.ts";
import { type Job, quantilesAmong, Scheduler, shareWithin, simulate, trialsFor } from "./simulate.ts";

/** Tasks played in all trials together, so that a large workflow takes about as long as a middling one. */
const BUDGET = { tasks: 2_000_000, minTrials: 200, maxTrials: 4_000 };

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
  const jobs = steps.map(jobOf);
  const scheduler = new Scheduler(jobs, slots);
  const prices = Float64Array.from(steps, ({ task }) => (task.pricePerHour ?? 0) / 3600);
  const costs: number[] = [];
  const onDraw = (drawn: Float64Array) => void costs.push(costOf(drawn, prices));
  const trials = trialsFor(jobs, BUDGET);
  const seconds = await inTurns(simulate(scheduler, durations, { correlation, trials, onDraw }), oracle);
  const medians = jobs.map(({ waitSeconds }, at) => waitSeconds + durations.median(at));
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

  const quantiles = quantilesAmong(seconds);
  if (unknown.length > 0) return { seconds: null, unknown, withoutUnknown: quantiles, ...outline };
  return {
    seconds: quantiles.p50,
    quantiles,
    finishAt: datesIn(quantiles, nowMs),
    cost: isPriced ? quantilesAmong(ascending(costs)) : undefined,
    deadlineChance: deadlineSeconds === undefined ? undefined : shareWithin(seconds, deadlineSeconds),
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

function jobOf({ task, parents, elapsedSeconds }: Step): Job {
  const isRunning = elapsedSeconds !== undefined;
  return { parents, isRunning, width: task.slots ?? 1, waitSeconds: isRunning ? 0 : (task.queueSeconds ?? 0) };
}

function costOf(seconds: Float64Array, pricesPerSecond: Float64Array): number {
  let cost = 0;
  for (let at = 0; at < seconds.length; at++) cost += seconds[at]! * pricesPerSecond[at]!;
  return cost;
}
