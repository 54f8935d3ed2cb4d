import type { TaskEventInput } from "@runcast/client";
import { groupBy } from "@runcast/model";

export const FOLDS = 5;

export type Run = TaskEventInput & { workflow: string; durationSeconds: number; machine: { type: string } };

/** One task on one sample, with its hidden run on each machine type that it may be placed on. */
export interface Job {
  workflow: string;
  parent?: Job;
  runs: Map<string, Run>;
}

export interface Workload {
  /** What Runcast and its rivals may learn from. */
  seen: Run[];
  hidden: Run[];
  hiddenSamples: Run[][];
  /** Parents come before their children. */
  jobs: Job[];
}

export const typeOf = ({ workflow, task }: Run) => JSON.stringify([workflow, task]);

/**
 * Hides every fifth sample, with all its runs on all machines, so that no hidden job was seen anywhere.
 * Each hidden sample becomes a chain of its tasks, in the order in which the history first shows them.
 */
export function splitHistory(events: TaskEventInput[], sampleInput: string | undefined, fold: number): Workload {
  const sampleOf = (event: TaskEventInput) => (sampleInput ? event.inputs?.[sampleInput] : event.subject);
  const runs = events.filter(
    (event): event is Run => event.status === "succeeded" && !!event.machine?.type && sampleOf(event) !== undefined,
  );
  const samples = [...groupBy(runs, (run) => JSON.stringify([run.workflow, sampleOf(run)])).values()];
  if (samples.length < FOLDS) {
    throw new Error(`the history needs ${FOLDS} samples, told by subject or --sample-input, and machine types`);
  }
  const hiddenSamples = samples.filter((_, index) => index % FOLDS === fold);
  const hidden = new Set(hiddenSamples.flat());
  return {
    seen: runs.filter((run) => !hidden.has(run)),
    hidden: [...hidden],
    hiddenSamples,
    jobs: hiddenSamples.flatMap(chainOf),
  };
}

function chainOf(sample: Run[]): Job[] {
  const chain: Job[] = [];
  for (const runs of groupBy(sample, typeOf).values()) {
    const byMachine = new Map(runs.map((run) => [run.machine.type, run]));
    chain.push({ workflow: runs[0]!.workflow, parent: chain.at(-1), runs: byMachine });
  }
  return chain;
}

/** Only what a scheduler knows before the run. */
export function requestFor({ workflow, task, subject, version, inputs, machine }: Run) {
  return { workflow, task, subject, version, inputs, machine };
}
