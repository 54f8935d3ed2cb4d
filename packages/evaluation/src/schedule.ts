import type { TaskEvent, TaskSpec } from "@runcast/contract";
import { distinctFinished, statedSpan } from "@runcast/model";

export type AskTime = "start" | "submission";

export interface Step {
  atMs: number;
  action: "ask" | "queue" | "start" | "finish";
  /** For a submission or a start, the event that an engine would send then. */
  event: TaskEvent;
}

export interface Schedule {
  steps: Step[];
  /** Events with no timestamps, which were put in file order. */
  untimed: number;
  /** Events that were to be predicted at submission but do not say when that was. */
  withoutSubmission: number;
}

/** At one instant, asking comes first: a task knows only what finished strictly before. */
const ORDER = { ask: 0, queue: 1, start: 2, finish: 3 } as const;

/** Puts a history on its own clock. */
export function scheduleOf(events: Iterable<TaskEvent>, askAt: AskTime, startEvents: boolean): Schedule {
  const schedule: Schedule = { steps: [], untimed: 0, withoutSubmission: 0 };
  let clockMs = 0;
  for (const { imported: _imported, ...event } of distinctFinished(events)) {
    const span = statedSpan(event);
    const { startedAtMs, finishedAtMs } = span ?? { startedAtMs: clockMs + 1, finishedAtMs: clockMs + 1 };
    clockMs = Math.max(clockMs, finishedAtMs);
    const submittedAtMs = span && event.submittedAt ? Math.min(startedAtMs, Date.parse(event.submittedAt)) : undefined;
    if (!span) schedule.untimed++;
    if (askAt === "submission" && submittedAtMs === undefined) schedule.withoutSubmission++;
    const askedAtMs = (askAt === "submission" ? submittedAtMs : undefined) ?? startedAtMs;
    schedule.steps.push({ atMs: askedAtMs, action: "ask", event });
    if (startEvents && submittedAtMs !== undefined && submittedAtMs < startedAtMs)
      schedule.steps.push({ atMs: submittedAtMs, action: "queue", event: submissionOf(event) });
    // A task that was cancelled in the queue has an end, and never had a start.
    if (span && startEvents && (event.startedAt ?? event.durationSeconds) !== undefined)
      schedule.steps.push({ atMs: startedAtMs, action: "start", event: startOf(event, startedAtMs) });
    schedule.steps.push({ atMs: finishedAtMs, action: "finish", event });
  }
  schedule.steps.sort((a, b) => a.atMs - b.atMs || ORDER[a.action] - ORDER[b.action]);
  return schedule;
}

/** Only what was known before the run. */
export function specOf({
  id,
  workflow,
  task,
  run,
  subject,
  parents,
  version,
  limits,
  machine,
  inputs,
  queue,
}: TaskEvent): TaskSpec {
  return { id, workflow, task, run, subject, parents, version, limits, machine, inputs, queue };
}

/** The host is not known before the start. */
function submissionOf(event: TaskEvent): TaskEvent {
  const { id, wholeRun, submittedAt, machine } = event;
  return {
    ...specOf(event),
    id,
    wholeRun,
    submittedAt,
    status: "queued",
    machine: machine && { ...machine, host: undefined },
  };
}

function startOf(event: TaskEvent, atMs: number): TaskEvent {
  const { id, wholeRun, submittedAt } = event;
  return { ...specOf(event), id, wholeRun, submittedAt, status: "running", startedAt: new Date(atMs).toISOString() };
}
