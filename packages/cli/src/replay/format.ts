import { type FinishScore, METHODS, type ReplayReport, type Score } from "@runcast/evaluation";
import { MIN_TRAINING_RUNS } from "@runcast/model";
import { percent, textTable } from "../terminal.ts";

const HEADINGS = ["Workflow", "Task", "Scored", "Runcast", "Last run", "Mean of 10", "Two-stage", "Coverage"];

export function formatReplay({ overall, tasks, trainings }: ReplayReport): string {
  const warmUp = `A run is scored once ${MIN_TRAINING_RUNS} runs of its task type have finished before it is predicted.`;
  if (overall.scoredRuns === 0)
    return `No run could be scored. ${warmUp}\nReplay several runs of the workflow together.`;

  const cells = ({ scoredRuns, rae, coverage }: Score) => [
    String(scoredRuns),
    ...METHODS.map((method) => percent(rae[method])),
    percent(coverage),
  ];
  const scored = tasks.filter(({ scoredRuns }) => scoredRuns > 0).sort((a, b) => b.scoredRuns - a.scoredRuns);
  const rows = [
    ...scored.map((task) => [task.workflow, task.task, ...cells(task)]),
    ["Overall", "", ...cells(overall)],
  ];
  const unscored = tasks.length - scored.length;
  return [
    textTable(HEADINGS, rows, { textColumns: 2 }),
    "",
    "Errors are RAE: total error over the total spread about each task type's mean. Lower is better.",
    "Two-stage is the method of Pham et al. Coverage is the share of runs between our p05 and p95, ideally 90%.",
    unscored > 0 ? `${warmUp} Task types with none: ${unscored}.` : warmUp,
    `Trainings: ${trainings.growth} for growth, ${trainings.drift} for drift.`,
  ].join("\n");
}

export function formatFinishTimes({ runs, error, lastRunError, coverage }: FinishScore): string {
  return [
    `Finish times, over ${runs} of the workflow runs: off by ${percent(error)} of a run's length, with coverage ${percent(coverage)}.`,
    `The last run's length is off by ${percent(lastRunError)}.`,
  ].join("\n");
}
