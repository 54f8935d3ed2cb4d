import { z } from "zod";
import { eventSchema, type TaskEvent } from "./event.ts";
import { LIMITS } from "./limits.ts";
import { DEFAULT_WORKFLOW, type PredictionRequest, requestSchema } from "./request.ts";

/** Which event was refused, as far as it says. */
export interface EventNames {
  id?: string;
  workflow?: string;
  task?: string;
}

export type Parsed<T> = { ok: true; value: T } | { ok: false; field: string; reason: string; names?: EventNames };

/** Enough to find the event by. It may have been refused for a name of any length. */
const SHOWN_NAME_CHARACTERS = 200;
const SHOWN_FAULTS = 10;
const TIMING_FIELDS = ["status", "submittedAt", "startedAt", "finishedAt", "durationSeconds"];

/** Compiling a schema takes a few milliseconds, which a command that checks nothing should not spend. */
function compiledOnUse<T>(schema: z.ZodType<T>): (value: unknown) => Parsed<T> {
  let compiled: z.ZodType<T> | undefined;
  return (value) => parseWith((compiled ??= z.compile(schema)), withoutNulls(value));
}

const checkEvent = compiledOnUse(eventSchema);

export const parseRequest: (value: unknown) => Parsed<PredictionRequest> = compiledOnUse(requestSchema);

/** Checks a value against a schema. The reason starts with the field, and never quotes the value. */
export function parseWith<T>(schema: z.ZodType<T>, value: unknown): Parsed<T> {
  const result = schema.safeParse(value);
  if (result.success) return { ok: true, value: result.data };
  const [issue] = result.error.issues;
  return refusal(issue?.message ?? "invalid", issue?.path.join("."));
}

/** With `nowMs`, a time far in the future is refused too: it would outrank every real run. */
export function parseEvent(value: unknown, nowMs = Number.POSITIVE_INFINITY): Parsed<TaskEvent> {
  const parsed = checkEventAt(value, nowMs);
  if (parsed.ok) return parsed;
  // A producer that is told of one bad field at a time has to be mended as many times.
  const faults = [...new Set([parsed.reason, ...faultsOf(withoutNulls(value), nowMs)])];
  const more = faults.length > SHOWN_FAULTS ? [`and ${faults.length - SHOWN_FAULTS} more`] : [];
  return { ...parsed, reason: [...faults.slice(0, SHOWN_FAULTS), ...more].join("; "), names: namesOf(value) };
}

function checkEventAt(value: unknown, nowMs: number): Parsed<TaskEvent> {
  const parsed = checkEvent(value);
  if (!parsed.ok) return parsed;
  for (const field of ["submittedAt", "startedAt", "finishedAt"] as const) {
    const time = parsed.value[field];
    if (time && Date.parse(time) > nowMs + LIMITS.futureSkewMs)
      return refusal("is more than a day in the future", field);
  }
  return parsed;
}

function faultsOf(event: unknown, nowMs: number): string[] {
  const issues = eventSchema.safeParse(event).error?.issues ?? [];
  if (issues.some(({ path }) => path.length === 0)) return [];
  // The schema compares an event's times only once all its fields are valid, so they are also checked by themselves.
  const times = TIMING_FIELDS.map((field) => [field, (event as Record<string, unknown>)[field]]);
  const timing = checkEventAt({ id: "id", task: "task", ...Object.fromEntries(times) }, nowMs);
  return [...issues.map(({ path, message }) => `${path.join(".")}: ${message}`), ...(timing.ok ? [] : [timing.reason])];
}

export function refusal(message: string, field = "", names?: EventNames): Parsed<never> {
  return { ok: false, field, reason: field ? `${field}: ${message}` : message, names };
}

/** Takes any value, valid or not. */
export function namesOf(event: unknown): EventNames {
  if (typeof event !== "object" || event === null || Array.isArray(event)) return {};
  const { id, workflow, task } = event as Record<string, unknown>;
  const shown = (name: unknown) =>
    typeof name === "string" || typeof name === "number" ? String(name).slice(0, SHOWN_NAME_CHARACTERS) : undefined;
  return { id: shown(id), workflow: shown(workflow ?? DEFAULT_WORKFLOW), task: shown(task) };
}

/** Producers write `null` for what they do not know. Missing is never zero, so it is dropped. */
export function withoutNulls(value: unknown, depth = 2): unknown {
  if (depth === 0 || typeof value !== "object" || value === null || Array.isArray(value)) return value;
  let copy: Record<string, unknown> | undefined;
  for (const name of Object.keys(value)) {
    const member = (value as Record<string, unknown>)[name];
    if (typeof member !== "object") continue;
    const cleaned = withoutNulls(member, depth - 1);
    if (member !== null && Object.is(cleaned, member)) continue;
    copy ??= { ...value };
    if (member === null) delete copy[name];
    else copy[name] = cleaned;
  }
  return copy ?? value;
}
