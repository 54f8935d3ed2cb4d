import type { Methods } from "@runcast/client";
import {
  limitsRequestSchema,
  type PredictionRequest,
  requestSchema,
  type TaskEvent,
  type TaskType,
} from "@runcast/contract";
import { guardedLimits } from "@runcast/decisions";
import { parseWfFormat } from "@runcast/importers";
import { Predictor } from "@runcast/model";
import { checked, chooseMachine, forecastWorkflow } from "@runcast/planning";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { type HistoryOptions, loadHistory } from "../history-options.ts";

export interface PlannerOptions extends ConnectionOptions, HistoryOptions {
  history?: string[];
  json?: boolean;
}

type Question = "predict" | "limits" | "machines" | "forecast";

/** Requests come from users' files, so each is checked by whoever answers it. */
export type Planner = {
  [Name in Question]: (params: unknown) => Promise<Methods[Name]["result"]> | Methods[Name]["result"];
} & { taskTypes(): Promise<TaskType[]> | TaskType[] };

/** The running system, or the same code on a history. */
export async function plannerFor(options: PlannerOptions): Promise<Planner> {
  if (options.input?.some((text) => text.includes("="))) {
    throw new Error("--input names a column of the history; give a task's input as --with NAME=VALUE");
  }
  if (!options.history) {
    const client = connect(options);
    const ask =
      <Name extends Question>(name: Name) =>
      (params: unknown) =>
        client.call(name, params as Methods[Name]["params"]);
    return {
      predict: ask("predict"),
      limits: ask("limits"),
      machines: ask("machines"),
      forecast: ask("forecast"),
      taskTypes: async () => (await client.get<{ tasks: TaskType[] }>("/v1/tasks")).tasks,
    };
  }
  const events = inWorkflow(await loadHistory(options.history, { ...options, workflow: undefined }), options.workflow);
  const predictor = Predictor.fromHistory(events);
  const oracle = {
    forecasts: (requests: PredictionRequest[]) => requests.map((request) => predictor.forecast(request)),
    giveWay() {},
    readWfFormat: parseWfFormat,
  };
  return {
    predict: (params) => predictor.predict(checked(requestSchema, params)),
    limits(params) {
      const request = checked(limitsRequestSchema, params);
      return guardedLimits(request, predictor.forecast(request), { mode: "on" });
    },
    machines: (params) => chooseMachine(params, oracle),
    forecast: (params) => forecastWorkflow(params, oracle, Date.now()),
    taskTypes: () => events,
  };
}

/** A history that has this workflow is left alone, so that other workflows' namesakes are not mixed into it. */
export function inWorkflow(events: TaskEvent[], workflow: string | undefined): TaskEvent[] {
  if (workflow === undefined || events.some((event) => event.workflow === workflow)) return events;
  return events.map((event) => ({ ...event, workflow }));
}
