import type { RunForecast } from "@runcast/contract";
import { counted, duration, percent } from "../../format.ts";
import type { Look } from "../parts.tsx";

/** Below this chance, a deadline counts as at risk. */
const LIKELY = 0.5;

export const isAtRisk = ({ deadlineChance = 1 }: RunForecast) => deadlineChance < LIKELY;

export function lookOf(run: RunForecast): Look {
  const { state, outcome } = run;
  if (outcome === "succeeded") return { label: "Succeeded", tone: "good" };
  if (outcome === "failed") return { label: "Failed", tone: "bad" };
  if (outcome) return { label: "Unfinished", tone: "quiet", meaning: "Its events stopped before it was done" };
  if (state === "stalled") return { label: "Stalled", tone: "bad", meaning: "It has waited far longer than usual" };
  if (isAtRisk(run)) return { label: "Late", tone: "warning", meaning: "It will probably miss its deadline" };
  return { label: "Running", tone: "active" };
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
