import type { RunForecast } from "@runcast/contract";
import { clockTime, counted, duration, percent } from "../../format.ts";
import type { Look } from "../parts.tsx";

/** Below this chance, a deadline counts as at risk. */
const LIKELY = 0.5;

export const isAtRisk = ({ deadlineChance = 1 }: RunForecast) => deadlineChance < LIKELY;

export function lookOf(run: RunForecast): Look {
  const { state, outcome, failure, holdingUp } = run;
  if (run.isGuess) return { label: "Silent", tone: "quiet", meaning: "It is not known whether it is complete" };
  if (outcome === "succeeded") return { label: "Succeeded", tone: "good" };
  if (outcome === "cancelled") return { label: "Cancelled", tone: "quiet" };
  if (outcome === "failed") return { label: "Failed", tone: "bad" };
  if (outcome) return { label: "Unfinished", tone: "quiet", meaning: "Its events stopped before it was done" };
  if (failure) return { label: "Failing", tone: "bad", meaning: "A task has failed, and has not been tried again" };
  if (state === "stalled") return { label: "Stalled", tone: "bad", meaning: "It has waited far longer than usual" };
  if (isAtRisk(run)) return { label: "Late", tone: "warning", meaning: "It will probably miss its deadline" };
  if (holdingUp?.cause === "queue") return { label: "Queued", tone: "active", meaning: "Its tasks wait to start" };
  if (run.isWrappingUp) return { label: "Finishing", tone: "active", meaning: "Every expected task is done" };
  return { label: "Running", tone: "active" };
}

/** A run with a failure will not finish unless something changes, so nothing is promised for it. */
export function withoutPromises<Run extends RunForecast>(run: Run): Run {
  if (!run.failure || run.state === "ended") return run;
  const nothing = { seconds: null, quantiles: undefined, finishAt: undefined, atLeastSeconds: undefined };
  return { ...run, ...nothing, deadlineChance: run.deadlineChance === 0 ? 0 : undefined };
}

const REASONS: Record<string, string> = {
  timeout: "it ran out of time",
  memory: "it ran out of memory",
  preempted: "its machine was taken away",
  error: "it ended with an error",
};

export function failureText(
  { task, subject, endReason, at, others }: NonNullable<RunForecast["failure"]>,
  now: string,
) {
  const which = subject === undefined ? task : `${task} of ${subject}`;
  const more = others > 0 ? ` ${counted(others, "other task")} failed too.` : "";
  return `${which} failed at ${clockTime(at, now)}${endReason ? `: ${REASONS[endReason]}` : ""}.${more}`;
}

export function deadlineText({ at, deadlineAt, deadlineChance }: RunForecast): string | undefined {
  if (!deadlineAt) return undefined;
  const due = clockTime(deadlineAt, at);
  if (deadlineChance) return `met its deadline, ${due}`;
  return Date.parse(deadlineAt) < Date.parse(at) ? `missed its deadline, ${due}` : `due at ${due}`;
}

/** To its end, or to the time of the forecast. */
export function elapsedSeconds({ startedAt, endedAt, at }: RunForecast): number | undefined {
  return startedAt === undefined ? undefined : (Date.parse(endedAt ?? at) - Date.parse(startedAt)) / 1000;
}

/** Seconds would claim more than a forecast knows. */
export function roughly(seconds: number): string {
  return duration(seconds < 120 ? Math.ceil(seconds) : 60 * Math.round(seconds / 60));
}

/** A forecast is never sure, and work that is nearly done is not done. */
export function wholePercent(share: number): string {
  return percent(share > 0 && share < 1 ? Math.min(0.99, Math.max(0.01, Math.round(100 * share) / 100)) : share);
}

export function basisText({ earlierRuns, pace = 1, size = 1 }: RunForecast): string {
  const differs = (ratio: number) => Math.abs(Math.log(ratio)) > Math.log(1.15);
  return [
    `Learned from ${counted(earlierRuns, "earlier run")}.`,
    differs(size) && `This one has ${size.toFixed(1)} times as many tasks.`,
    differs(pace) && `The same work is taking ${pace.toFixed(1)} times as long.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A warning is `code: detail`. Its detail may start with a user's name, which keeps its case. */
export function warningText(warning: string): string {
  return `Note: ${warning.slice(warning.indexOf(": ") + 2)}.`;
}
