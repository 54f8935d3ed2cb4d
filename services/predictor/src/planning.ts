import {
  type Circumstances,
  chooseMachine,
  findOverruns,
  forecastFromEvents,
  forecastWorkflow,
  inTurns,
  isAboutEvents,
  listRuns,
  type Oracle,
  PlanningError,
  runTimeline,
} from "@runcast/planning";
import { InvalidInput, Unavailable } from "@runcast/service-kit";
import type { Method } from "./method.ts";
import { turnTaker } from "./turns.ts";
import type { View } from "./view.ts";
import { readWfFormat } from "./wfformat.ts";

/** Each holds its whole workflow in memory. */
const MAX_FORECASTS_AT_ONCE = 64;
let forecastsUnderWay = 0;

export const machines = planned(chooseMachine);

export const forecast = planned(async (params, oracle, view) => {
  if (forecastsUnderWay >= MAX_FORECASTS_AT_ONCE) {
    throw new Unavailable(`${MAX_FORECASTS_AT_ONCE} forecasts are under way; try again later`);
  }
  forecastsUnderWay += 1;
  try {
    if (isAboutEvents(params)) return await inTurns(forecastFromEvents(params, circumstancesIn(view)), oracle);
    return await forecastWorkflow(params, { ...oracle, readWfFormat }, Date.now());
  } finally {
    forecastsUnderWay -= 1;
  }
});

export const runs = planned((params, oracle, view) => inTurns(listRuns(params, circumstancesIn(view)), oracle));

export const timeline = planned((params, oracle, view) => inTurns(runTimeline(params, circumstancesIn(view)), oracle));

export const overruns = planned(async (params, oracle, view) => {
  const nowMs = Date.now();
  const running = view.knowledge.running(nowMs);
  await oracle.giveWay();
  return findOverruns(params, running, nowMs);
});

function circumstancesIn(view: View): Circumstances {
  return { source: view.knowledge, nowMs: Date.now(), waitOf: (request, nowMs) => view.queues.waitOf(request, nowMs) };
}

function planned(plan: (params: unknown, oracle: Oracle, view: View) => unknown): Method {
  return async (params, view, hasLeft) => {
    try {
      return await plan(
        params,
        { forecasts: (requests) => view.forecasts(requests), giveWay: turnTaker(hasLeft) },
        view,
      );
    } catch (error) {
      throw error instanceof PlanningError ? new InvalidInput(error.message, error.field) : error;
    }
  };
}
