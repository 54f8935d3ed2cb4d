import type { TaskEvent } from "@runcast/contract";
import { distinctFinished, statedSpan } from "@runcast/model";

export type AskTime = "start" | "submission";

export interface Step {
  atMs: number;
  action: "ask" | "start" | "finish";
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
const ORDER = { ask: 0, start: 1, finish: 2 } as const;

/** Puts a history on its own clock. */
export function scheduleOf(events: Iterable<TaskEvent>, askAt: AskTime): Schedule {
  const schedule: Schedule = { steps: [], untimed: 0, withoutSubmission: 0 };
  let clockMs = 0;
  for (const event of distinctFinished(events)) {
    const span = statedSpan(event);
    const { startedAtMs, finishedAtMs } = span ?? { startedAtMs: clockMs + 1, finishedAtMs: clockMs + 1 };
    clockMs = Math.max(clockMs, finishedAtMs);
    const submittedAtMs = span && event.submittedAt ? Math.min(startedAtMs, Date.parse(event.submittedAt)) : undefined;
    if (!span) schedule.untimed++;
    if (askAt === "submission" && submittedAtMs === undefined) schedule.withoutSubmission++;
    schedule.steps.push({
      atMs: (askAt === "submission" ? submittedAtMs : undefined) ?? startedAtMs,
      action: "ask",
      event,
    });
    if (span) schedule.steps.push({ atMs: startedAtMs, action: "start", event });
    schedule.steps.push({ atMs: finishedAtMs, action: "finish", event });
  }
  schedule.steps.sort((a, b) => a.atMs - b.atMs || ORDER[a.action] - ORDER[b.action]);
  return schedule;
}
