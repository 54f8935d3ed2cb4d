// The sentences that the dashboard and `runcast status` both say.
import type { TaskStatus } from "@runcast/model";
import { count, counted, DAY_MS, percent } from "./format.ts";
import type { Health } from "./health.ts";

type Accuracy = NonNullable<TaskStatus["accuracy"]>;

/** The error of fewer runs is mostly luck. */
const MIN_SCORED_RUNS = 5;
/** Errors count as level within this factor of each other, or within this share of the duration. */
const LEVEL = { factor: 1.1, share: 0.005 };

const list = new Intl.ListFormat("en-GB");

/** How far off predictions are beside "same as last time", for one task type or for many. */
export function accuracyText(tasks: readonly Pick<TaskStatus, "accuracy">[]): string {
  const scored = tasks.flatMap(({ accuracy }) => (accuracy && accuracy.runs >= MIN_SCORED_RUNS ? [accuracy] : []));
  const [first] = scored;
  if (!first)
    return `Too early to say how good predictions are: that takes ${MIN_SCORED_RUNS} predicted runs of a task.`;
  const ours = percent(median(scored.map(({ errorShare }) => errorShare)));
  const rule = percent(median(scored.map(({ lastRunErrorShare }) => lastRunErrorShare)));
  const scope =
    scored.length === 1
      ? `Over the latest ${counted(first.runs, "run")}`
      : "For the median task type, over its latest runs";
  const errors = `${scope}, predictions are off by ${ours} of the duration. “Same as last time” would be off by ${rule}.`;
  if (scored.length === 1) return errors;
  const tallies = (["better", "about as good", "worse"] as const).flatMap((standing) => {
    const types = scored.filter((accuracy) => standingOf(accuracy) === standing).length;
    return types > 0 ? `${standing} for ${count(types)}` : [];
  });
  return `${errors} Of ${counted(scored.length, "task type")}, Runcast is ${list.format(tallies)}.`;
}

function standingOf({ errorShare: ours, lastRunErrorShare: rule }: Accuracy) {
  const isLevel = Math.max(ours, rule) <= Math.min(ours, rule) * LEVEL.factor || Math.abs(ours - rule) <= LEVEL.share;
  if (isLevel) return "about as good";
  return ours < rule ? "better" : "worse";
}

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Such as "3.1 times slower". */
export function driftText({ kind, factor }: NonNullable<TaskStatus["drift"]>): string {
  if (kind === "erratic") return kind;
  const [times, way] = factor >= 1 ? [factor, "slower"] : [1 / factor, "faster"];
  return `${times.toFixed(1)} times ${way}`;
}

function killsText({ runs, timeouts, memory }: TaskStatus["recentKills"]): string {
  const causes = [timeouts > 0 && `${count(timeouts)} timed out`, memory > 0 && `${count(memory)} ran out of memory`];
  return `of the latest ${count(runs)}, ${list.format(causes.filter((cause) => cause !== false))}`;
}

/** A few words beside a task type's health. A drift is news until a day of runs has followed its end. */
export function remarkOn(task: Partial<TaskStatus>, health: Health) {
  const { recentKills, drift, lastFinishedAtMs = 0 } = task;
  if (health === "killed") return recentKills && killsText(recentKills);
  if (!drift) return undefined;
  if (health === "drifting") return driftText(drift);
  const isNews = drift.recoveredAtMs !== undefined && lastFinishedAtMs - drift.recoveredAtMs < DAY_MS;
  return isNews ? `${driftText(drift)}, recovered` : undefined;
}
