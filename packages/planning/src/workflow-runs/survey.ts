import type { RunForecast } from "@runcast/contract";
import type { RunLog, WorkflowRuns } from "@runcast/model";
import { closingOf, type Shape, shapeOf } from "./shape.ts";

/** Events are a little late, and an engine takes a moment to start the next task. */
export const GRACE_SECONDS = 60;
/** How long a run may be silent before it is taken to be over. */
const PATIENCE_SECONDS = {
  /** It may be waiting in a queue that its events do not show. */
  stoppedShort: 15 * 60,
  /** A first run with no start events, in which a task of any length may be running unseen. */
  blind: 6 * 3_600,
  /** The engine owes an end, of a task or of the run. Only an engine that has died stays silent for so long. */
  owedEnd: 14 * 86_400,
};
/** Patience also lasts this many times the longest silence that was seen. */
const SILENCES = 10;

export type Ending = Required<Pick<RunForecast, "outcome" | "endedBy">> & Pick<RunForecast, "isGuess" | "warnings">;

const GUESSED = "guessed-end: its events stopped, and no earlier run shows whether more tasks should have come";

export interface SurveyedRun {
  log: RunLog;
  ending?: Ending;
  deadlineMs?: number;
}

/** Which of a workflow's runs have ended, and which of them can stand for the others. */
export class Survey {
  readonly workflow: string;
  readonly store: WorkflowRuns;
  readonly nowMs: number;
  /** In the order of their starts. */
  readonly runs: SurveyedRun[] = [];
  /** One is `isDoubtful` if it is a first run that has only paused, as far as anyone knows. */
  readonly #whole: { log: RunLog; isDoubtful: boolean }[] = [];

  constructor(workflow: string, store: WorkflowRuns, nowMs: number) {
    this.workflow = workflow;
    this.store = store;
    this.nowMs = nowMs;
    let unfinishedBefore: Shape | undefined;
    for (const log of store.all().sort((a, b) => a.facts.firstMs - b.facts.firstMs)) {
      const earlier = this.#whole.findLast((other) => standsFor(other, log));
      const usual = earlier && shapeOf(earlier.log);
      const isAwaited = !log.facts.closed && (log.facts.openedMs !== undefined || store.hasOpenTasks(log));
      let ending = endingOf(log, usual, isAwaited, nowMs);
      // Two runs in a row that stop at the same task, with no setback, show that the workflow has changed.
      if (ending?.outcome === "unfinished" && unfinishedBefore)
        ending = endingOf(log, unfinishedBefore, isAwaited, nowMs) ?? ending;
      this.runs.push({ log, ending, deadlineMs: store.deadlineMsOf(log) });
      if (isAwaited || !isMeasurable(log)) continue;
      if (ending) unfinishedBefore = ending.outcome === "unfinished" ? shapeOf(log) : undefined;
      if ((ending?.outcome ?? outcomeSoFar(log, usual)) === "succeeded")
        this.#whole.push({ log, isDoubtful: !ending && !usual });
    }
  }

  /** The other runs that went all the way, latest first. */
  wholeRunsBeside(run: RunLog): RunLog[] {
    return latestFirst(this.#whole.filter((other) => standsFor(other, run)));
  }

  /** The other runs that are over and did not, latest first. */
  partialRunsBeside(run: RunLog): RunLog[] {
    const isPartial = ({ log, ending }: SurveyedRun) => ending && ending.outcome !== "succeeded" && isMeasurable(log);
    return latestFirst(this.runs.filter((other) => other.log !== run && isPartial(other)));
  }
}

const latestFirst = (runs: { log: RunLog }[]) =>
  runs.map(({ log }) => log).sort((a, b) => b.facts.lastMs - a.facts.lastMs);

function standsFor({ log, isDoubtful }: { log: RunLog; isDoubtful: boolean }, run: RunLog): boolean {
  return log !== run && (!isDoubtful || log.facts.lastMs <= run.facts.firstMs);
}

function endingOf(log: RunLog, usual: Shape | undefined, isAwaited: boolean, nowMs: number): Ending | undefined {
  const { closed, lastMs, isImported, reportsStarts } = log.facts;
  if (closed) return { outcome: closed.outcome, endedBy: "engine" };
  const quietSeconds = (nowMs - lastMs) / 1000;
  if (isAwaited) {
    const isGivenUp = quietSeconds > Math.max(PATIENCE_SECONDS.owedEnd, SILENCES * (usual?.seconds ?? 0));
    return isGivenUp ? { outcome: setbackOf(log) ?? "unfinished", endedBy: "silence" } : undefined;
  }
  if (quietSeconds <= GRACE_SECONDS && !isImported) return undefined;

  const outcome = outcomeSoFar(log, usual);
  // A file that stops short of the usual end, with no setback, may have been read while it was still being written.
  if (isImported && outcome !== "unfinished") return { outcome, endedBy: "history" };
  const silence = Math.max(shapeOf(log).longestSilence, usual?.longestSilence ?? 0, usual ? closingOf(usual) : 0);
  const least = usual || reportsStarts ? PATIENCE_SECONDS.stoppedShort : PATIENCE_SECONDS.blind;
  const patience =
    usual && outcome === "succeeded"
      ? GRACE_SECONDS + 2 * silence
      : Math.max(least, SILENCES * silence, usual?.seconds ?? 0);
  if (quietSeconds <= patience) return undefined;
  return {
    outcome,
    endedBy: "silence",
    ...(!usual && outcome === "succeeded" && { isGuess: true, warnings: [GUESSED] }),
  };
}

/** What its tasks amount to, if no more of them come. */
function outcomeSoFar(log: RunLog, usual: Shape | undefined): Ending["outcome"] {
  const isComplete = !log.facts.isTooLarge && log.size > 0 && (!usual || hasReachedEnd(shapeOf(log), usual));
  return setbackOf(log) ?? (isComplete ? "succeeded" : "unfinished");
}

function setbackOf(log: RunLog): "failed" | "cancelled" | undefined {
  const has = (status: string) => log.setbacks().some((attempt) => attempt.status === status);
  return has("failed") ? "failed" : has("cancelled") ? "cancelled" : undefined;
}

/** Whether it has run the usual last stage: as many tasks of it, or about as many for the size of the run. */
function hasReachedEnd(shape: Shape, usual: Shape): boolean {
  const [task, last] = [...usual.stages].at(-1) ?? [];
  if (task === undefined || !last) return true;
  const count = shape.stages.get(task)?.length ?? 0;
  return count === last.length || count >= (0.9 * last.length * shape.spans.length) / usual.spans.length;
}

/** Tasks without timestamps that all arrived at once, as from a file, say nothing of how their run went. */
function isMeasurable(log: RunLog): boolean {
  if (log.facts.isTooLarge) return false;
  const { ends, seconds } = shapeOf(log);
  if (ends.length === 0) return seconds > 0 && log.size === 0;
  return !log.facts.isUntimed || ends.length === 1 || ends.at(-1)! - ends[0]! > 0.1 * seconds;
}
