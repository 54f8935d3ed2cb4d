import { type TaskEvent, taskKey } from "@runcast/contract";
import { MINUTE_MS } from "../bounds.ts";
import { AGELESS_MS, statedSpan } from "../features/event-time.ts";
import { DEFAULT_SETTINGS } from "../settings.ts";
import { SKEW_TOLERANCE } from "../state/clocks.ts";
import { type FinishedDigest, ONE_OFF_TASK, type StartedEntry } from "../state/journal.ts";
import type { TaskState } from "../state/task-state.ts";
import { caseOf, forecastOf, type Sources } from "./forecast.ts";
import { noteLateUpstream } from "./late-upstream.ts";
import { expectationOf, scoreRun } from "./scoring.ts";

/** Late runs are a backlog once the model has fallen behind by half of its history and this many runs. */
const OUTRUN_RUNS = 15;

/** Predicts a task that has started. */
export function digestStart(event: TaskEvent, receivedAtMs: number, sources: Sources): StartedEntry {
  const { workflow } = sources;
  const statedMs = statedSpan(event)?.startedAtMs ?? receivedAtMs;
  const skewMs = workflow.clocks.skewOf(event.machine?.host, statedMs);
  // A skew is known only roughly, so a start that may be of this moment is taken to be.
  const isNow = statedMs + (1 + SKEW_TOLERANCE) * skewMs >= receivedAtMs;
  const startedAtMs = isNow ? receivedAtMs : statedMs + skewMs;
  const key = taskKey(event);
  const given = caseOf(event, key, workflow.stateOf(event.task), Infinity, true, sources);
  const said =
    given.task.samples > 0
      ? expectationOf(given, sources.settings)
      : { predicted: forecastOf(event, sources).prediction.quantiles };
  return {
    kind: "started",
    key,
    event: { ...event, parents: undefined, imported: undefined },
    startedAtMs,
    context: given.context,
    ...said,
  };
}

/** Works out all that needs a model: the run's score, its frozen context, and whether training is due. */
export function digestEnd(received: TaskEvent, receivedAtMs: number, sources: Sources): FinishedDigest {
  const { imported } = received;
  const event = imported === undefined ? received : withoutImportMark(received);
  const { workflow, settings } = sources;
  const task = workflow.stateOf(event.task);
  const span = statedSpan(event);
  const skewMs = span ? workflow.clocks.skewOf(event.machine?.host, span.finishedAtMs) : 0;
  // A live run with no timestamps, or from a clock that is ahead, follows whatever arrived before it.
  const finishedAtMs = span ? Math.min(span.finishedAtMs + skewMs, receivedAtMs) : imported ? AGELESS_MS : receivedAtMs;
  const startedAtMs = span ? Math.min(span.startedAtMs + skewMs, receivedAtMs + 1) : Infinity;

  const hasType = workflow.hasTypeFor(event.task, settings.maxTaskTypes);
  const key = taskKey(hasType ? event : { workflow: event.workflow, task: ONE_OFF_TASK });
  const run = { event, finishedAtMs, ordinal: task.samples + 1, context: {} };
  const entry: FinishedDigest = { kind: "finished", key, run, receivedAtMs };
  if (imported) entry.isImported = true;
  if (!hasType) return entry;

  if (settings.driftWindow !== DEFAULT_SETTINGS.driftWindow) entry.driftWindow = settings.driftWindow;
  const start = workflow.running.get(event.id);
  const mayBeHistory = !start && (!span || receivedAtMs - finishedAtMs > MINUTE_MS);
  if (imported || (mayBeHistory && hasOutrunTraining(task))) entry.isBacklog = true;
  const given = caseOf(event, key, task, startedAtMs, span !== undefined, sources);
  run.context = given.context;
  scoreRun(entry, given, { start, running: workflow.running.of(event.task), settings });
  if (imported && span && finishedAtMs < workflow.clocks.latestMs) noteLateUpstream(entry, sources);
  return entry;
}

const withoutImportMark = ({ imported: _imported, ...event }: TaskEvent): TaskEvent => event;

function hasOutrunTraining({ samples, model, isUnscored }: TaskState): boolean {
  return isUnscored || samples >= 1.5 * (model?.trainedThroughOrdinal ?? 0) + OUTRUN_RUNS;
}
