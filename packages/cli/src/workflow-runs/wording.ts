import type { RunForecast } from "@runcast/contract";
import { durationText, timeText } from "../planning/output.ts";
import { printable } from "../terminal.ts";

const OUTCOMES = {
  succeeded: "succeeded",
  failed: "failed",
  cancelled: "was cancelled",
  unfinished: "fell silent before its usual end",
};
const SOURCES = { engine: "", history: ". Its history ends there", silence: ". This is inferred from its silence" };

export const WRAPPING_UP = "every expected task is done, and the end is not yet confirmed";

export function nameOf({ workflow, run }: Pick<RunForecast, "workflow" | "run">): string {
  return printable(`${workflow}/${run}`);
}

/** Rounded down, so that a run is never shown as complete while it is not. */
export function progressText({ progress }: RunForecast): string {
  return progress === undefined ? "-" : `${Math.floor(100 * progress)}%`;
}

export function lengthText({ startedAt, endedAt, at }: RunForecast): string {
  return durationText(Math.max(0, Date.parse(endedAt ?? at) - Date.parse(startedAt ?? at)) / 1000);
}

export function failureText({ task, subject, endReason, others }: NonNullable<RunForecast["failure"]>): string {
  const which = printable(subject === undefined ? task : `${task} of ${subject}`);
  return `${which} failed${endReason ? ` (${endReason})` : ""}${others > 0 ? `, and so did ${others} more` : ""}`;
}

export function endText(forecast: RunForecast): string {
  const { outcome = "unfinished", endedBy = "engine", endedAt = forecast.at, failure } = forecast;
  const when = `at ${timeText(endedAt)}, after ${lengthText(forecast)}`;
  if (forecast.isGuess)
    return `${nameOf(forecast)} fell silent ${when}. No task failed, but it is not known whether the run is complete`;
  const cause = failure ? `: ${failureText(failure)}` : "";
  return `${nameOf(forecast)} ${OUTCOMES[outcome]} ${when}${cause}${outcome === "unfinished" ? "" : SOURCES[endedBy]}`;
}
