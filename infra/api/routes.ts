import {
  type Declaration,
  eventSchema,
  exportRequestSchema,
  LIMITS,
  modelRecordSchema,
  OPERATIONS,
  predictionSchema,
  QUESTIONS,
  receiptSchema,
  requestSchema,
  resizesSchema,
  type Scope,
  taskTypeSchema,
  tokensSchema,
} from "@runcast/contract";
import { z } from "zod";
import { healthSchema, readinessSchema, statusSchema, tasksSchema } from "./answers.ts";

export interface Route {
  method: "get" | "post";
  path: string;
  summary: string;
  body?: z.ZodType;
  /** The body may also be one JSON value per line. */
  takesLines?: true;
  query?: z.ZodObject;
  /** A schema for JSON, or the media type of anything else. */
  answer: z.ZodType | string;
  /** The token of this scope opens the route too. */
  scope?: Scope;
  /** The route needs no token. */
  open?: true;
}

/** Each is published as `NAME.schema.json`, and is a named component of the OpenAPI description. */
export const NAMED_SCHEMAS = { event: eventSchema, request: requestSchema, prediction: predictionSchema };

const oneOrMany = (schema: z.ZodType) => z.union([schema, z.array(schema).max(LIMITS.batchItems)]);

const engineRoute = (path: string, summary: string): Route => ({
  method: "post",
  path,
  summary,
  scope: "report",
  body: z.looseObject({}),
  query: z.object({ workflow: z.string().optional(), run: z.string().optional() }),
  answer: receiptSchema,
});

const declaredRoutes = (table: Record<string, Declaration>, scope?: Scope): Route[] =>
  Object.entries(table).map(([name, { summary, params, result, batches }]) => ({
    method: "post",
    path: `/v1/${name}`,
    summary,
    scope,
    body: batches ? oneOrMany(params) : params,
    answer: batches ? oneOrMany(result) : result,
  }));

/** After a change here, run `npm run schemas`. */
export const ROUTES: Route[] = [
  {
    method: "post",
    path: "/v1/events",
    summary: "Store events",
    body: oneOrMany(eventSchema),
    takesLines: true,
    scope: "report",
    answer: receiptSchema,
  },
  engineRoute("/api/v1/lineage", "Take an OpenLineage event"),
  {
    ...engineRoute("/api/v1/lineage/batch", "Take an array of OpenLineage events"),
    body: z.array(z.looseObject({})).max(LIMITS.batchItems),
  },
  engineRoute("/v1/nextflow", "Take a message of Nextflow's weblog"),
  {
    ...engineRoute("/v1/nextflow/batch", "Take an array of messages of Nextflow's weblog"),
    body: z.array(z.looseObject({})).max(LIMITS.batchItems),
  },
  {
    method: "post",
    path: "/v1/resizes",
    summary: "Record that waiting jobs were resized",
    body: resizesSchema,
    scope: "report",
    answer: z.object({ recorded: z.int() }),
  },
  ...declaredRoutes(QUESTIONS, "ask"),
  { method: "get", path: "/v1/tasks", summary: "List the task types", answer: tasksSchema },
  { method: "get", path: "/v1/status", summary: "Count what has come in and what is waiting", answer: statusSchema },
  {
    method: "get",
    path: "/v1/models",
    summary: "Describe a task type's kept models",
    query: taskTypeSchema,
    answer: modelRecordSchema,
  },
  ...declaredRoutes(OPERATIONS),
  {
    method: "get",
    path: "/v1/export",
    summary: "The retained history as event lines",
    query: exportRequestSchema,
    answer: "application/x-ndjson",
  },
  {
    method: "get",
    path: "/v1/set-aside",
    summary: "The events that could not be learned, as event lines",
    answer: "application/x-ndjson",
  },
  { method: "get", path: "/v1/tokens", summary: "The tokens with a scope", answer: tokensSchema.omit({ token: true }) },
  { method: "get", path: "/metrics", summary: "Metrics for Prometheus", answer: "text/plain" },
  { method: "get", path: "/healthz", summary: "The process is alive", answer: healthSchema, open: true },
  { method: "get", path: "/readyz", summary: "The service can do its work", answer: readinessSchema, open: true },
];
