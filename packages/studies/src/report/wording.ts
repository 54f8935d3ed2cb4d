import { sum } from "@runcast/model";
import { listOf, MIN_RUNS, type TaskHeading } from "../history.ts";
import type { LearnerPlan } from "../work/budget.ts";
import type { Rae } from "../work/scoring.ts";
import { type Block, type Cell, text } from "./report.ts";

export const RAE_MEANING =
  "Errors are relative absolute errors (RAE) in percent: 0 is perfect, and 100 is no better than always predicting the mean.";

const ROUNDED = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function rounded(value: number): string {
  return ROUNDED.format(value);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A ratio in percentage points. */
export function points(ratio: number | null | undefined): string {
  return typeof ratio === "number" ? (100 * ratio).toFixed(1).replace(/^-0\.0$/, "0.0") : "-";
}

export function signedPoints(ratio: number | null): string {
  return points(ratio).replace(/^(?=\d)/, "+");
}

/** Marks the cell that has the lowest error among `rivals`. */
export function raeCells(raes: readonly (Rae | undefined)[], rivals = raes): Cell[] {
  const least = Math.min(...rivals.map((rae) => rae ?? Infinity));
  return raes.map((rae) => ({ text: points(rae), isBest: rae === least }));
}

export function scopeOf(tasks: readonly TaskHeading[]): string {
  const runs = counted(sum(tasks.map((task) => task.runs)), "run");
  return `${runs} of ${tasks.length === 1 ? tasks[0]!.name : counted(tasks.length, "task type")}`;
}

/** Says what a study did not cover, and how to have it covered. */
export function omissions(study: LearnerPlan & { tasks: readonly TaskHeading[]; tooShort: string[] }): Block[] {
  const { tasks, tooShort, tooSlow } = study;
  const sampled = tasks.filter(({ runs, totalRuns }) => runs < totalRuns);
  const notes = tooSlow.map(
    ({ learner, cpuMinutes }) =>
      `${learner} is left out, as it would take about ${cpuMinutes} CPU minutes here. Name it in --learners to run it.`,
  );
  if (sampled.length > 0) {
    const names = sampled.map(({ name }) => name);
    notes.push(`A random ${counted(sampled[0]!.runs, "run")} stand for ${listOf(names, 8)}. --max-runs takes more.`);
  }
  if (tooShort.length > 0) notes.push(`Left out, with fewer than ${MIN_RUNS} runs: ${listOf(tooShort, 8)}.`);
  return notes.map(text);
}
