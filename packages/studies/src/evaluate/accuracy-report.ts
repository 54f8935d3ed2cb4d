import { barsByName, COLOURS, dotsByName, type NamedValue, raeAxis, type Series } from "../report/charts.ts";
import { type Cell, type Chart, charts, type Section, table, text } from "../report/report.ts";
import { points } from "../wording.ts";
import { beatsTheMean, type Rae } from "../work/scoring.ts";
import { type Accuracy, APPROACHES, type Approach } from "./accuracy.ts";
import { methodName } from "./accuracy-findings.ts";
import { outcomeOf, type PublishedResult } from "./comparison.ts";
import type { Evaluation, TaskEvaluation } from "./evaluate.ts";

export const OUR_MODEL: Series = { name: "Runcast default", colour: COLOURS.green };

const LOOKS: Record<Approach, Series> = {
  singleStage: { name: "One stage", colour: COLOURS.orange },
  twoStagePredictedUsage: { name: "Two stages, predicted usage", colour: COLOURS.blue },
  twoStageMeasuredUsage: { name: "Two stages, measured usage (hindsight)", colour: COLOURS.grey },
};

const MARKS = "The lowest error is marked, with all that are too close to it to call, where they beat the mean.";
const HINDSIGHT =
  "A scheduler can have predicted usage. It cannot have measured usage, which is the test run's own CPU time, memory and I/O: that row shows what hindsight is worth, and is not an accuracy to expect.";

export function accuracySections({ meanAccuracy: mean, tasks, learners }: Evaluation): Section[] {
  const leader = mean?.comparison.leaders[0];
  if (!mean || !leader) return [];
  const approaches = APPROACHES.filter((approach) => Object.values(mean[approach]).some((rae) => rae !== null));
  const hasSeveralTasks = tasks.length > 1;
  const headings = [...learners, OUR_MODEL.name];
  const notes = [
    hasSeveralTasks && "Each figure is the mean over task types.",
    MARKS,
    approaches.length > 1 && HINDSIGHT,
  ];
  const overview: Section = {
    title: "Accuracy",
    blocks: [
      table(
        ["Method", ...headings],
        approaches.map((approach) => [LOOKS[approach].name, ...cellsOf(mean, approach, learners)]),
      ),
      text(notes.filter(Boolean).join(" ")),
      charts(learnersChart(mean, approaches, learners), ...(hasSeveralTasks ? [tasksChart(tasks, leader)] : [])),
    ],
  };
  const byTask = (approach: Approach): Section => {
    const rows = tasks.map(({ name, runs, accuracy }) => [
      name,
      String(runs),
      ...cellsOf(accuracy!, approach, learners),
    ]);
    return { title: LOOKS[approach].name, blocks: [table(["Task", "Runs", ...headings], rows)] };
  };
  return [overview, ...(hasSeveralTasks ? approaches.map(byTask) : [])];
}

function cellsOf(accuracy: Accuracy, approach: Approach, learners: readonly string[]): Cell[] {
  const { leaders, defaultModel } = accuracy.comparison;
  const ours = defaultModel && outcomeOf(defaultModel);
  const best = ours === "better" ? [] : leaders.filter((each) => each.approach === approach && beatsTheMean(each.rae));
  const theirs = learners.map((learner) => ({
    text: points(accuracy[approach][learner]),
    isBest: best.some((each) => each.learner === learner),
  }));
  // Hindsight competes with nothing.
  const rae = approach === "twoStageMeasuredUsage" ? null : accuracy.defaultModel;
  return [...theirs, { text: points(rae), isBest: ours !== "worse" && beatsTheMean(rae) }];
}

function learnersChart(mean: Accuracy, approaches: Approach[], learners: readonly string[]): Chart {
  const values = [
    ...learners.flatMap((learner) => approaches.flatMap((each) => valueOf(learner, LOOKS[each], mean[each][learner]))),
    ...valueOf(OUR_MODEL.name, OUR_MODEL, mean.defaultModel),
  ];
  const series = [...approaches.map((approach) => LOOKS[approach]), OUR_MODEL];
  return barsByName({ caption: "Error by learner", axis: raeAxis(values.map(({ value }) => value)), series, values });
}

function tasksChart(tasks: readonly TaskEvaluation[], leader: PublishedResult): Chart {
  const theirs = { ...LOOKS[leader.approach], name: methodName(leader) };
  const values = tasks
    .flatMap(({ name, accuracy }) => [
      ...valueOf(name, theirs, accuracy![leader.approach][leader.learner]),
      ...valueOf(name, OUR_MODEL, accuracy!.defaultModel),
    ])
    .sort((a, b) => a.value - b.value);
  const axis = raeAxis(values.map(({ value }) => value));
  return dotsByName({ caption: "Error by task type", axis, series: [theirs, OUR_MODEL], values });
}

function valueOf(name: string, series: Series, rae: Rae | undefined): NamedValue[] {
  return typeof rae === "number" ? [{ name, series: series.name, value: rae, label: points(rae) }] : [];
}
