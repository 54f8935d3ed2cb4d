import { isSucceeded, type SucceededEvent, type TaskEvent, type TaskType, taskKey } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";
import { distinctFinished, groupBy } from "@runcast/model";
import { sampleOf } from "./sampling.ts";

/** Ten folds of fewer runs would each test one. */
export const MIN_RUNS = 20;
const NAMES_IN_ERROR = 30;

export interface Selection {
  /** Task types by `task` or `workflow/task`; all when absent. */
  only?: readonly string[];
  maxRuns: number;
  seed: number;
}

export interface TaskHistory extends TaskType {
  /** The task, with its workflow where the history has several. */
  name: string;
  /** A random sample of the succeeded runs, in random order. */
  runs: SucceededEvent[];
  totalRuns: number;
}

export interface Histories {
  histories: TaskHistory[];
  /** The names of the task types with too few runs. */
  tooShort: string[];
}

/** The same events give the same histories, in whatever order they come. */
export function taskHistories(events: Iterable<TaskEvent>, { only, maxRuns, seed }: Selection): Histories {
  const succeeded = distinctFinished(events).filter(isSucceeded);
  if (succeeded.length === 0) throw new Error("the history has no succeeded runs");
  const hasWorkflows = succeeded.some(({ workflow }) => workflow !== succeeded[0]!.workflow);
  const all = [...groupBy(succeeded, taskKey)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, runs]): TaskHistory => {
      const { workflow, task } = runs[0]!;
      runs.sort((a, b) => (a.id < b.id ? -1 : 1));
      const name = hasWorkflows ? `${workflow}/${task}` : task;
      const sample = sampleOf(runs, maxRuns, seededRandom(seed));
      return { workflow, task, name, runs: sample, totalRuns: runs.length };
    });

  const chosen = only ? named(all, only) : all;
  const histories = chosen.filter(({ runs }) => runs.length >= MIN_RUNS);
  if (histories.length === 0) {
    const longest = chosen.reduce((a, b) => (b.totalRuns > a.totalRuns ? b : a));
    throw new Error(
      `too few runs: a study needs ${MIN_RUNS} succeeded runs of one task type, and the most is ${longest.totalRuns}, of ${longest.name}`,
    );
  }
  return { histories, tooShort: chosen.filter(({ runs }) => runs.length < MIN_RUNS).map(({ name }) => name) };
}

function named(histories: TaskHistory[], names: readonly string[]): TaskHistory[] {
  const isNamed = ({ workflow, task }: TaskType, name: string) => name === task || name === `${workflow}/${task}`;
  for (const name of names) {
    if (histories.some((history) => isNamed(history, name))) continue;
    throw unknownName(
      "task type",
      name,
      histories.map((history) => history.name),
    );
  }
  return histories.filter((history) => names.some((name) => isNamed(history, name)));
}

export function unknownName(kind: string, name: string, known: readonly string[], owner = "the history"): Error {
  const more = known.length > NAMES_IN_ERROR ? ` and ${known.length - NAMES_IN_ERROR} more` : "";
  const names = known.slice(0, NAMES_IN_ERROR).join(", ") || "none";
  return new Error(`${owner} has no ${kind} "${name}". It has: ${names}${more}`);
}

/** For errors about the runs that are studied: task types that were left out may well have what these lack. */
export function ownerOf(histories: readonly TaskHistory[]): string {
  return histories.length === 1 ? histories[0]!.name : "the studied history";
}

/** What a result says about the task type it belongs to. */
export type TaskHeading = Omit<TaskHistory, "runs"> & { runs: number };

export function headingOf({ runs, ...history }: TaskHistory): TaskHeading {
  return { ...history, runs: runs.length };
}
