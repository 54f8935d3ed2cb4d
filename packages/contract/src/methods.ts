// Every call is declared here, once. Its route, its OpenAPI entry and its method in both clients follow:
// after a change to these tables or to their schemas, run `npm run schemas`.
import type { z } from "zod";
import {
  guardedLimitsSchema,
  guardRailsRequestSchema,
  guardRailsSchema,
  setRailRequestSchema,
  switchAdviceRequestSchema,
} from "./decisions/guard-rails.ts";
import { decisionListSchema, decisionsRequestSchema } from "./decisions/record.ts";
import { savingsRequestSchema, savingsSchema } from "./decisions/savings.ts";
import {
  closedSchema,
  closeRequestSchema,
  forgetRequestSchema,
  forgottenSchema,
  modelRecordSchema,
  rollbackRequestSchema,
  taskTypeSchema,
} from "./operations.ts";
import { forecastRequestSchema, workflowForecastSchema } from "./planning/forecast.ts";
import { limitsRequestSchema } from "./planning/limit-advice.ts";
import { machineChoiceSchema, machinesRequestSchema } from "./planning/machines.ts";
import { overrunsRequestSchema, overrunsSchema } from "./planning/overruns.ts";
import { queueListSchema, queuesRequestSchema, waitRequestSchema, waitSchema } from "./planning/wait.ts";
import {
  deadlineRequestSchema,
  runListSchema,
  runsRequestSchema,
  runTimelineSchema,
  timelineRequestSchema,
} from "./planning/workflow-runs.ts";
import { predictionSchema } from "./prediction.ts";
import { requestSchema } from "./request.ts";

export interface Declaration {
  summary: string;
  params: z.ZodType;
  result: z.ZodType;
  /** An array of params is answered by an array of results, in the same order. */
  batches?: true;
  /** How long a client waits by default, for a call that takes longer than a prediction. */
  timeoutSeconds?: number;
}

/** A scheduler's questions. Each is the Redis RPC method NAME and the route `POST /v1/NAME`. */
export const QUESTIONS = {
  predict: {
    summary: "Predict how long a task will take",
    params: requestSchema,
    result: predictionSchema,
    batches: true,
  },
  limits: {
    summary: "Advise the wall time and memory to request",
    params: limitsRequestSchema,
    result: guardedLimitsSchema,
    batches: true,
  },
  savings: {
    summary: "Sum what the advised limits saved, and the kills that they caused",
    params: savingsRequestSchema,
    result: savingsSchema,
    timeoutSeconds: 60,
  },
  machines: {
    summary: "Compare time, cost and chances on candidate machines",
    params: machinesRequestSchema,
    result: machineChoiceSchema,
  },
  forecast: {
    summary: "Forecast when a workflow run will finish, from its events or from a list of its tasks",
    params: forecastRequestSchema,
    result: workflowForecastSchema,
    // A large workflow takes seconds, and gives way to every other caller.
    timeoutSeconds: 60,
  },
  runs: {
    summary: "List the workflow runs under way, with their finish times, and the recent ones",
    params: runsRequestSchema,
    result: runListSchema,
    timeoutSeconds: 60,
  },
  timeline: {
    summary: "Give a workflow run's finished, running and expected tasks",
    params: timelineRequestSchema,
    result: runTimelineSchema,
    timeoutSeconds: 60,
  },
  overruns: {
    summary: "List the tasks that are running past their 95% quantile",
    params: overrunsRequestSchema,
    result: overrunsSchema,
  },
  wait: {
    summary: "Predict how long a task will wait in its queue",
    params: waitRequestSchema,
    result: waitSchema,
    batches: true,
  },
  queues: {
    summary: "List the queues, with their present waits and how good the predictions have been",
    params: queuesRequestSchema,
    result: queueListSchema,
  },
} as const satisfies Record<string, Declaration>;

/** An operation answers once the predictor shows its effect, which waits for the events that came before it. */
const OPERATION_TIMEOUT_SECONDS = 60;

/** An operator's calls. Each is `POST /v1/NAME` but no RPC method, so that a scheduler cannot call it by mistake. */
export const OPERATIONS = {
  retrain: {
    summary: "Queue training, and end a rollback's hold",
    params: taskTypeSchema,
    result: modelRecordSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  rollback: {
    summary: "Serve an earlier model, and hold it",
    params: rollbackRequestSchema,
    result: modelRecordSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  deadline: {
    summary: "Set or lift the deadline of one workflow run, or of all a workflow's runs",
    params: deadlineRequestSchema,
    result: deadlineRequestSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  close: {
    summary: "End a running task, or a workflow run, whose end will never be reported",
    params: closeRequestSchema,
    result: closedSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  rails: {
    summary: "List the guard rails",
    params: guardRailsRequestSchema,
    result: guardRailsSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  rail: {
    summary: "Set or clear the guard rail of everything, a workflow or a task type",
    params: setRailRequestSchema,
    result: guardRailsSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  switch: {
    summary: "Switch all advice off at once, or hand it back to the guard rails",
    params: switchAdviceRequestSchema,
    result: guardRailsSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  decisions: {
    summary: "List the newest entries of the record of decisions",
    params: decisionsRequestSchema,
    result: decisionListSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
  forget: {
    summary: "Delete the history and models of a task type, a workflow, or whatever matches a pattern",
    params: forgetRequestSchema,
    result: forgottenSchema,
    timeoutSeconds: OPERATION_TIMEOUT_SECONDS,
  },
} as const satisfies Record<string, Declaration>;

/** What each call of a table takes, as a caller writes it, and what it gives. */
type Signatures<Table extends Record<string, Declaration>> = {
  [Name in keyof Table]: { params: z.input<Table[Name]["params"]>; result: z.output<Table[Name]["result"]> };
};

export type Questions = Signatures<typeof QUESTIONS>;
export type Operations = Signatures<typeof OPERATIONS>;
export type BatchQuestion = {
  [Name in keyof Questions]: (typeof QUESTIONS)[Name] extends { batches: true } ? Name : never;
}[keyof Questions];
