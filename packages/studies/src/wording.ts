import { groupBy, sum } from "@runcast/model";
import { MIN_RUNS, type TaskHeading } from "./history.ts";
import { type Block, text } from "./report/report.ts";
import type { LearnerPlan } from "./work/budget.ts";

export const RAE_MEANING =
  "Errors are relative absolute errors (RAE) in percent: 0 is perfect, and 100 is no better than always predicting the mean.";

const LIST = new Intl.ListFormat("en-GB");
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

export function scopeOf(tasks: readonly TaskHeading[]): string {
  const runs = counted(sum(tasks.map((task) => task.runs)), "run");
  return `${runs} of ${tasks.length === 1 ? tasks[0]!.name : counted(tasks.length, "task type")}`;
}

/** Such as "a, b and c". */
export function listed(words: readonly string[]): string {
  return LIST.format(words);
}

export function testMethodOf(folds: number | "holdout"): string {
  return folds === "holdout" ? "a holdout, a fixed fifth of the runs" : `${folds}-fold cross-validation`;
}

type ScoredTask = TaskHeading & { unscored?: string };

/** The sentence for a study in which no task type has an error. */
export function whyNoErrors(tasks: readonly ScoredTask[]): string | undefined {
  return tasks.every(({ unscored }) => unscored) ? unscoredNotes(tasks).join(" ") : undefined;
}

function unscoredNotes(tasks: readonly ScoredTask[]): string[] {
  return [...groupBy(tasks, ({ unscored }) => unscored)].flatMap(([reason, each]) =>
    reason ? [`No error can be given for ${listed(each.map(({ name }) => name))}: ${reason}.`] : [],
  );
}

/** Says what a study did not cover, and how to have it covered. */
export function omissions(study: LearnerPlan & { tasks: readonly ScoredTask[]; tooShort: string[] }): Block[] {
  const { tasks, tooShort, tooSlow } = study;
  const sampled = tasks.filter(({ runs, totalRuns }) => runs < totalRuns);
  const notes = tooSlow.map(
    ({ learner, cpuMinutes }) =>
      `${learner} is left out, as it would take about ${cpuMinutes} CPU minutes here. Name it in --learners to run it.`,
  );
  if (sampled.length > 0) {
    const names = sampled.map(({ name }) => name);
    notes.push(`A random ${counted(sampled[0]!.runs, "run")} stand for ${listed(names)}. --max-runs takes more.`);
  }
  if (tooShort.length > 0) notes.push(`Left out, with fewer than ${MIN_RUNS} runs: ${listed(tooShort)}.`);
  return [...notes, ...unscoredNotes(tasks)].map(text);
}
