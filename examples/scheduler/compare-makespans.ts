import type { Prediction } from "@runcast/client";
import { groupBy, mean } from "@runcast/model";
import { type Belief, makespanOf, place } from "./place.ts";
import { type Job, type Run, typeOf, type Workload } from "./workload.ts";

/** One row for each workflow, and one for all of them sharing the machines. `predictions` follow `hidden`. */
export function compareMakespans({ seen, hidden, jobs }: Workload, predictions: Prediction[]) {
  const overallMean = mean(seen.map((run) => run.durationSeconds));
  const taskMean = meansBy(seen, typeOf, () => overallMean);
  const machineMean = meansBy(seen, (run) => typeOf(run) + run.machine.type, taskMean);
  const predicted = new Map(hidden.map((run, at) => [run, predictions[at]!.seconds]));

  const workflows = [...groupBy(jobs, (job) => job.workflow)];
  if (workflows.length > 1) workflows.push(["all at once", jobs]);
  return workflows.map(([workflow, itsJobs]) => ({
    workflow,
    jobs: itsJobs.length,
    taskMeans: makespanWith(itsJobs, taskMean),
    machineMeans: makespanWith(itsJobs, machineMean),
    runcast: makespanWith(itsJobs, (run) => predicted.get(run) ?? taskMean(run)),
    perfect: makespanWith(itsJobs, (run) => run.durationSeconds),
  }));
}

function meansBy(runs: Run[], keyOf: (run: Run) => string, otherwise: Belief): Belief {
  const groups = [...groupBy(runs, keyOf)];
  const means = new Map(groups.map(([key, group]) => [key, mean(group.map((run) => run.durationSeconds))]));
  return (run) => means.get(keyOf(run)) ?? otherwise(run);
}

/** To per-task means all machines look alike, so each takes a turn at being listed first, and luck averages out. */
function makespanWith(jobs: Job[], belief: Belief): number {
  const machines = [...new Set(jobs.flatMap((job) => [...job.runs.keys()]))];
  const rotations = machines.map((_, first) => [...machines.slice(first), ...machines.slice(0, first)]);
  return mean(rotations.map((order) => makespanOf(place(jobs, order, belief))));
}
