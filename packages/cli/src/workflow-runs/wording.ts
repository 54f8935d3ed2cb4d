import type { RunForecast } from "@runcast/contract";
import { durationText, timeText } from "../planning/output.ts";
import { printable } from "../terminal.ts";

const OUTCOMES = { succeeded: "succeeded", failed: "failed", unfinished: "fell silent before its usual end" };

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

export function endText(forecast: RunForecast): string {
  const { outcome = "succeeded", endedAt = forecast.at } = forecast;
  return `${nameOf(forecast)} ${OUTCOMES[outcome]} at ${timeText(endedAt)}, after ${lengthText(forecast)}`;
}
