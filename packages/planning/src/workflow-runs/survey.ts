import type { RunLog, WorkflowRuns } from "@runcast/model";
import { type Shape, shapeOf } from "./shape.ts";

const MAX_REFERENCES = 8;
/** Events are a little late, and an engine takes a moment to start the next task. */
const GRACE_SECONDS = 60;
/** A run that stops short may be waiting in a queue, so it is given at least this long. */
const MIN_PATIENCE_SECONDS = 15 * 60;
/** For a first run with no start events, in which a task of any length may be running unseen. */
const BLIND_PATIENCE_SECONDS = 6 * 3_600;
/** For an end that the engine owes: of a running task, or of a run that it announced. */
const OWED_END_PATIENCE_SECONDS = 86_400;

/** `unfinished` is a run that fell silent before its workflow's usual last task. */
export type Outcome = "succeeded" | "failed" | "unfinished";

export interface SurveyedRun {
  log: RunLog;
  /** Present once it has ended. */
  outcome?: Outcome;
  deadlineMs?: number;
}

/** Which of a workflow's runs have ended, and which of them can stand for the others. */
export class Survey {
  readonly workflow: string;
  readonly nowMs: number;
  /** In the order of their starts. */
  readonly runs: SurveyedRun[] = [];
  /** One is `isDoubtful` if it is a first run that has only paused, as far as anyone knows. */
  readonly #candidates: { log: RunLog; isDoubtful: boolean }[] = [];

  constructor(workflow: string, runs: WorkflowRuns | undefined, nowMs: number) {
    this.workflow = workflow;
    this.nowMs = nowMs;
    let lastSucceeded: Shape | undefined;
    let unfinishedBefore: Shape | undefined;
    for (const log of runs?.all().sort((a, b) => a.facts.firstMs - b.facts.firstMs) ?? []) {
      const usual = lastSucceeded ?? this.referencesFor(log).map(shapeOf)[0];
      let outcome = outcomeOf(log, usual, nowMs);
      // Two runs in a row that stop at the same task show that the workflow has changed.
      if (outcome === "unfinished" && unfinishedBefore) outcome = outcomeOf(log, unfinishedBefore, nowMs);
      this.runs.push({ log, outcome, deadlineMs: runs?.deadlineMsOf(log) });
      if (log.runningCount > 0 || !isMeasurable(log)) continue;
      const shape = shapeOf(log);
      if (outcome) unfinishedBefore = outcome === "unfinished" ? shape : undefined;
      const looksComplete = !outcome && !log.facts.isAnnounced && !endsInFailure(shape) && hasReachedEnd(shape, usual);
      if (outcome !== "succeeded" && !looksComplete) continue;
      this.#candidates.push({ log, isDoubtful: !outcome && !usual });
      if (outcome) lastSucceeded = shape;
    }
  }

  find(run: string): SurveyedRun | undefined {
    return this.runs.find(({ log }) => log.facts.name === run);
  }

  /** The runs to compare this one with, latest first. */
  referencesFor(run: RunLog): RunLog[] {
    return this.#candidates
      .filter(({ log, isDoubtful }) => log !== run && (!isDoubtful || log.facts.lastMs <= run.facts.firstMs))
      .sort((a, b) => b.log.facts.lastMs - a.log.facts.lastMs)
      .slice(0, MAX_REFERENCES)
      .map(({ log }) => log);
  }
}

function outcomeOf(log: RunLog, usual: Shape | undefined, nowMs: number): Outcome | undefined {
  const { closed, lastMs, isAnnounced, isTooLarge } = log.facts;
  if (closed) return closed.hasFailed ? "failed" : "succeeded";
  const quietSeconds = (nowMs - lastMs) / 1000;
  if (log.runningCount > 0) {
    const longest = Math.max(usual?.seconds ?? OWED_END_PATIENCE_SECONDS, OWED_END_PATIENCE_SECONDS / 10);
    return quietSeconds > 10 * longest ? "unfinished" : undefined;
  }
  if (quietSeconds <= GRACE_SECONDS) return undefined;

  const shape = shapeOf(log);
  const silence = Math.max(shape.longestSilence, usual?.longestSilence ?? 0, usual?.closing ?? 0);
  const isComplete = !isTooLarge && !endsInFailure(shape) && hasReachedEnd(shape, usual);
  const isBlind = !usual && !log.facts.reportsStarts;
  const longPatience = Math.max(isBlind ? BLIND_PATIENCE_SECONDS : MIN_PATIENCE_SECONDS, 10 * silence);
  let patience = Math.max(longPatience, usual?.seconds ?? 0, isAnnounced ? OWED_END_PATIENCE_SECONDS : 0);
  if (usual && isComplete) patience = isAnnounced ? longPatience : GRACE_SECONDS + 2 * silence;
  if (quietSeconds <= patience) return undefined;
  return isComplete ? "succeeded" : endsInFailure(shape) ? "failed" : "unfinished";
}

/** Whether it has run the usual last stage: as many tasks of it, or as many for the size of the run. */
function hasReachedEnd(shape: Shape, usual: Shape | undefined): boolean {
  const last = usual && [...usual.stages.values()].at(-1);
  if (!usual || !last) return true;
  const count = shape.stages.get(last.task)?.spans.length ?? 0;
  const size = succeededIn(shape) / succeededIn(usual);
  return count === last.spans.length || count >= 0.9 * size * last.spans.length;
}

export function succeededIn({ spans }: Shape): number {
  return spans.filter(({ hasFailed }) => !hasFailed).length;
}

function endsInFailure({ spans }: Shape): boolean {
  return spans.at(-1)?.hasFailed ?? false;
}

/** Tasks without timestamps that all arrived at once, as from a file, say nothing of how their run went. */
function isMeasurable(log: RunLog): boolean {
  if (log.facts.isTooLarge) return false;
  const { spans, stages, seconds } = shapeOf(log);
  if (stages.size === 0) return seconds > 0 && spans.length === 0;
  return !log.facts.isUntimed || spans.length === 1 || spans.at(-1)!.end - spans[0]!.end > 0.1 * seconds;
}
