import { barY, dot, text as label, ruleY } from "@observablehq/plot";
import { COLOURS, nameAxis, raeAxis, WIDTH } from "../report/axes.ts";
import { type Chart, charts, finding, type Section, table, text } from "../report/report.ts";
import { points, raeCells } from "../report/wording.ts";
import { type Accuracy, APPROACHES, type Approach } from "./accuracy.ts";
import type { Evaluation } from "./evaluate.ts";

export const OUR_MODEL = "Runcast default";

const LOOKS: Record<Approach, { name: string; colour: string }> = {
  singleStage: { name: "One stage", colour: COLOURS.orange },
  twoStagePredictedUsage: { name: "Two stages, predicted usage", colour: COLOURS.blue },
  twoStageMeasuredUsage: { name: "Two stages, measured usage (hindsight)", colour: COLOURS.grey },
};

interface Result {
  approach: Approach;
  learner: string;
  rae: number;
}

export function accuracySections(evaluation: Evaluation): Section[] {
  const { meanAccuracy: mean, tasks, learners, folds, clustering } = evaluation;
  if (!mean) return [];
  const results = resultsOf(mean);
  const approaches = APPROACHES.filter((approach) => results.some((result) => result.approach === approach));
  if (approaches.length === 0) {
    const reason = "No error can be given: the test runs of each task type are too few, or all took the same time.";
    return [{ title: "Accuracy", blocks: [finding(reason)] }];
  }

  const headings = [...learners, OUR_MODEL];
  const cellsOf = (accuracy: Accuracy, approach: Approach) => {
    const raes = learners.map((learner) => accuracy[approach][learner]);
    // Hindsight competes with nothing.
    return approach === "twoStageMeasuredUsage"
      ? raeCells([...raes, null], [])
      : raeCells([...raes, accuracy.defaultModel]);
  };
  const method = [
    folds === "holdout" ? "Tested on a fixed fifth of the runs" : `${folds}-fold cross-validation`,
    ...(clustering ? [`with one model per ${clustering.toUpperCase()} cluster`] : []),
    ...(tasks.length > 1 ? ["averaged over task types"] : []),
  ];
  const usage =
    approaches.length > 1
      ? "A scheduler can have predicted usage. It cannot have measured usage, which is the test run's own CPU time, memory and I/O: that row shows what hindsight is worth, and is not an accuracy to expect."
      : "The runs state no usage, so two stages would be the same as one.";
  const overview: Section = {
    title: "Accuracy",
    blocks: [
      finding(findingOf(results, mean)),
      table(
        ["Method", ...headings],
        approaches.map((approach) => [LOOKS[approach].name, ...cellsOf(mean, approach)]),
      ),
      text(`${method.join(", ")}. ${usage}`),
      charts(learnersChart(results, approaches, evaluation), ...(tasks.length > 1 ? [tasksChart(evaluation)] : [])),
    ],
  };
  const byTask = (approach: Approach): Section => {
    const rows = tasks.map(({ name, runs, accuracy }) => [name, String(runs), ...cellsOf(accuracy!, approach)]);
    return { title: LOOKS[approach].name, blocks: [table(["Task", "Runs", ...headings], rows)] };
  };
  return [overview, ...(tasks.length > 1 ? approaches.map(byTask) : [])];
}

function resultsOf(accuracy: Accuracy): Result[] {
  return APPROACHES.flatMap((approach) =>
    Object.entries(accuracy[approach]).flatMap(([learner, rae]) => (rae === null ? [] : [{ approach, learner, rae }])),
  );
}

/** Among the results that a scheduler could have. */
function bestUsable(results: readonly Result[]): Result | undefined {
  return results.filter(({ approach }) => approach !== "twoStageMeasuredUsage").sort((a, b) => a.rae - b.rae)[0];
}

function findingOf(results: readonly Result[], mean: Accuracy): string {
  const { learner, approach, rae } = bestUsable(results)!;
  const stages = approach === "singleStage" ? "one stage" : "two stages";
  return `Of the published methods that a scheduler can use, ${learner} in ${stages} does best, with an RAE of ${points(rae)}%. Runcast's default model has ${points(mean.defaultModel)}%.`;
}

function learnersChart(results: Result[], approaches: Approach[], { learners, meanAccuracy }: Evaluation): Chart {
  const ours = [meanAccuracy?.defaultModel].filter((rae) => typeof rae === "number");
  const position = { fx: "learner", x: "approach", y: "rae" };
  const looks = [...approaches.map((approach) => LOOKS[approach]), { name: OUR_MODEL, colour: COLOURS.green }];
  return {
    caption: "Error by learner",
    plot: {
      width: WIDTH.full,
      height: 320,
      fx: { label: null, domain: learners, padding: 0.15 },
      x: { axis: null, domain: approaches },
      y: raeAxis([...results.map(({ rae }) => rae), ...ours]),
      color: { legend: true, domain: looks.map(({ name }) => name), range: looks.map(({ colour }) => colour) },
      marks: [
        barY(results, { ...position, fill: ({ approach }: Result) => LOOKS[approach].name }),
        ruleY(ours, { stroke: COLOURS.green, strokeWidth: 2, strokeDasharray: "6 3", inset: -12 }),
        label(results, {
          ...position,
          text: ({ rae }: Result) => points(rae),
          dy: -8,
          fill: "currentColor",
          stroke: "white",
          strokeWidth: 6,
        }),
      ],
    },
  };
}

function tasksChart({ tasks, meanAccuracy }: Evaluation): Chart {
  const { learner, approach } = bestUsable(resultsOf(meanAccuracy!))!;
  const theirs = `${learner}, ${LOOKS[approach].name.toLowerCase()}`;
  const marks = tasks
    .flatMap(({ name, accuracy }) => [
      { name, model: theirs, rae: accuracy![approach][learner] ?? Number.NaN },
      { name, model: OUR_MODEL, rae: accuracy!.defaultModel ?? Number.NaN },
    ])
    .filter(({ rae }) => !Number.isNaN(rae));
  const names = marks.toSorted((a, b) => a.rae - b.rae).map(({ name }) => name);
  return {
    caption: "Error by task type",
    plot: {
      ...nameAxis([...new Set(names)]),
      width: WIDTH.full,
      x: raeAxis(marks.map(({ rae }) => rae)),
      color: { legend: true, domain: [theirs, OUR_MODEL], range: [LOOKS[approach].colour, COLOURS.green] },
      marks: [
        ruleY(marks, { y: "name", stroke: "#eceff3" }),
        dot(marks, { x: "rae", y: "name", fill: "model", r: 4.5, fillOpacity: 0.85 }),
      ],
    },
  };
}
