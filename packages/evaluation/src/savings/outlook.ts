import type { TaskEvent, TaskType } from "@runcast/contract";
import { distinctFinished, groupBy, statedSpan } from "@runcast/model";
import type { AskTime } from "../schedule.ts";
import { type Accounts, type Limits, ownLimitOf, RESOURCES, totalOf } from "./accounts.ts";
import { type AdviceFor, type Aim, replayLimits } from "./advice.ts";
import { type CountedRun, countRuns, type Kills, killsOf } from "./savings.ts";

export type Stage = Accounts & Kills;

/** How the saving depends on when a task asks. A stage is absent where the history cannot show it. */
export interface Outlook {
  /** These three ask at submission. The first is each workflow's first run, which begins with no history. */
  firstRun?: Stage;
  laterRuns?: Stage;
  /** For a history without later runs: the same tasks once more. */
  repeatedRun?: Stage;
  /** The whole history, where it states submission times. The difference is what resizing waiting jobs gains. */
  atSubmission?: Stage;
  atStart?: Stage;
}

const DAY_MS = 86_400_000;

/** `known` is the advice that the replay itself gave. `suggestedFor` gives one limit for all of a type's next tasks. */
export function outlookOf(history: Iterable<TaskEvent>, aim: Aim, known: { askAt: AskTime; adviceFor: AdviceFor }) {
  const events = distinctFinished(history);
  const firstRuns = firstRunsOf(events);
  const isFirst = ({ workflow, run }: TaskEvent) => run !== undefined && run === firstRuns.get(workflow);
  const isLater = (event: TaskEvent) => event.run !== undefined && !isFirst(event);
  const stageOf = (runs: CountedRun[]) => (runs.length > 0 ? { ...totalOf(runs), ...killsOf(runs) } : undefined);

  const hasOwnLimits = events.some((event) => RESOURCES.some((resource) => ownLimitOf(event, resource)));
  const otherMoment = known.askAt === "start" ? "submission" : "start";
  const other = replayLimits(events, hasOwnLimits ? otherMoment : undefined, aim);
  const suggestedFor = ({ workflow, task }: TaskType): Limits => other.askAfterwards({ workflow, task });
  // Without own limits there is nothing to save on.
  if (!hasOwnLimits) return { outlook: {}, suggestedFor };
  const countedAt = (askAt: AskTime) =>
    countRuns(events, askAt === known.askAt ? known.adviceFor : other.adviceFor, askAt);
  const submitted = countedAt("submission");
  const outlook: Outlook = {
    firstRun: stageOf(submitted.filter(({ run }) => isFirst(run))),
    laterRuns: stageOf(submitted.filter(({ run }) => isLater(run))),
  };
  if (outlook.firstRun && !outlook.laterRuns) {
    const again = repeated(events.filter(isFirst));
    const twice = [...events, ...again];
    const counted = countRuns(twice, replayLimits(twice, "submission", aim).adviceFor, "submission");
    outlook.repeatedRun = stageOf(counted.filter(({ run }) => isLater(run)));
  }
  if (events.some(({ submittedAt }) => submittedAt !== undefined))
    Object.assign(outlook, { atSubmission: stageOf(submitted), atStart: stageOf(countedAt("start")) });
  return { outlook, suggestedFor };
}

const startOf = (event: TaskEvent) => statedSpan(event)?.startedAtMs ?? Infinity;

function firstRunsOf(events: TaskEvent[]): Map<string, string | undefined> {
  const named = groupBy(
    events.filter(({ run }) => run !== undefined),
    ({ workflow }) => workflow,
  );
  const earliest = (some: TaskEvent[]) =>
    some.reduce((first, event) => (startOf(event) < startOf(first) ? event : first));
  return new Map(Array.from(named, ([workflow, some]) => [workflow, earliest(some).run]));
}

/** The same events as another workflow run, which begins a day after they have ended. */
function repeated(events: TaskEvent[]): TaskEvent[] {
  const spans = events.flatMap((event) => statedSpan(event) ?? []);
  const firstMs = spans.reduce((first, span) => Math.min(first, span.startedAtMs), Infinity);
  const lastMs = spans.reduce((last, span) => Math.max(last, span.finishedAtMs), -Infinity);
  const later = (time?: string) =>
    time && spans.length > 0 ? new Date(Date.parse(time) + lastMs - firstMs + DAY_MS).toISOString() : undefined;
  return events.map((event) => ({
    ...event,
    id: `${event.id}\0again`,
    run: `${event.run}\0again`,
    batchJob: undefined,
    submittedAt: later(event.submittedAt),
    startedAt: later(event.startedAt),
    finishedAt: later(event.finishedAt),
  }));
}
