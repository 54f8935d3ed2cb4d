import { listOf } from "../history.ts";
import { grouped, INDICATORS, shortName } from "../parameters.ts";
import { type Block, charts, finding, type Report, type Section, table, text } from "../report/report.ts";
import { counted, omissions, points, RAE_MEANING, raeCells, rounded, scopeOf } from "../report/wording.ts";
import { DEFAULT_SETTING } from "../work/learners.ts";
import { curvesChart, durationsChart, gridChart } from "./charts.ts";
import { bestOf, type GridCell } from "./grid.ts";
import type { Extraction, Predictability, TaskPredictability } from "./predictability.ts";
import { GRADE_LIMITS } from "./verdict.ts";

/** With more task types than this, each one's details are folded away. */
const MAX_OPEN_TASKS = 3;
const NAMED_FEATURES = 5;

export function predictabilityReport(study: Predictability): Report {
  const { tasks, learners, folds } = study;
  const method = text(
    `Each figure is a ${folds}-fold cross-validation, and the lowest of a learner's few settings, which flatters it a little. A task is predictable up to an RAE of ${100 * GRADE_LIMITS.predictable}%, and partly so up to ${100 * GRADE_LIMITS.partlyPredictable}%. The elbow is the number of runs after which more improve the error by less than a tenth, or by less than one point.`,
  );
  return {
    title: "Input predictability",
    summary: `After Miu and Missier, on ${scopeOf(tasks)}. ${RAE_MEANING}`,
    sections: [
      ...(tasks.length > 1 ? [verdictsSection(tasks)] : []),
      ...tasks.map((task) => ({
        title: task.name,
        isDetail: tasks.length > MAX_OPEN_TASKS,
        blocks: [finding(verdictText(task)), ...(task.verdict.choice ? gridBlocks(task, learners) : [])],
      })),
      { title: "Method", blocks: [method, ...omissions(study)] },
    ],
  };
}

function verdictsSection(tasks: readonly TaskPredictability[]): Section {
  const rows = tasks.map(({ name, runs, verdict: { grade, choice } }) => [
    name,
    grade,
    listOf(choice?.importance.map(({ feature }) => feature) ?? [], 3) || "-",
    choice?.learner ?? "-",
    points(choice?.rae),
    choice ? elbowText(choice.elbowRuns) : "-",
    String(runs),
  ]);
  const verdicts = table(["Task", "Verdict", "From", "Learner", "RAE", "Elbow", "Runs"], rows, 4);
  const hint = text("The HTML report has each task's grid and curves. --only prints one task's grid.");
  return { title: "Verdicts", blocks: tasks.length > MAX_OPEN_TASKS ? [verdicts, hint] : [verdicts] };
}

function verdictText({ name, runs, verdict }: TaskPredictability): string {
  const { grade, choice, meanSeconds, spreadSeconds } = verdict;
  const mean = `${rounded(meanSeconds)} s`;
  const spread = `${rounded(spreadSeconds)} s`;
  if (grade === "nearly constant") {
    return `${name} takes a nearly constant time: its mean of ${mean} is off by ${spread} on average, so there is little for features to explain.`;
  }
  if (!choice)
    return `${name} has no input that varies, so nothing can explain its durations. Record some, such as sizes.`;

  const error = `The best choice, ${learnerText(choice)} on the feature set "${choice.featureSet}", has an RAE of ${points(choice.rae)}%: it is off by ${rounded(choice.rae * spreadSeconds)} s on average, where the mean of ${mean} is off by ${spread}.`;
  if (grade === "not predictable") return `${name} is not predictable from these features. ${error}`;
  const features = choice.importance.map(({ feature }) => feature);
  const elbow =
    choice.elbowRuns === null
      ? `The error has not levelled off by ${counted(runs, "run")}, so more may help.`
      : `The error levels off after about ${counted(choice.elbowRuns, "run")}.`;
  return `${name} is ${grade}${features.length > 0 ? ` from ${listOf(features, NAMED_FEATURES)}` : ""}. ${error} ${elbow}`;
}

function gridBlocks(task: TaskPredictability, learners: readonly string[]): Block[] {
  const { grid } = task;
  const columns = [...new Set([...learners, ...grid.map(({ best }) => best.learner)])];
  const rivals = grid.map(({ best }) => best.rae);
  const isTimed = grid.some(({ extraction }) => extraction);
  const errors = grid.map((row) => [
    row.name,
    ...raeCells(
      columns.map((learner) => bestOf(row, learner)?.rae),
      rivals,
    ),
    elbowText(row.curve.elbowRuns),
    ...(isTimed ? [extractionText(row.extraction)] : []),
  ]);
  const contents = grid.map(({ name, best, features, terms }) => [
    name,
    learnerText(best),
    listOf(terms ?? grouped(features, shortName(INDICATORS)), 6),
  ]);
  return [
    table(["Feature set", ...columns, "Elbow", ...(isTimed ? ["Extraction"] : [])], errors),
    ...(isTimed ? [text("Extraction is one pass over the data set, and its share of a run of as many rows.")] : []),
    table(["Feature set", "Best learner", "Features"], contents, 3),
    charts(curvesChart(task), gridChart(task, columns), durationsChart(task)),
  ];
}

function learnerText({ learner, setting }: GridCell): string {
  return setting === DEFAULT_SETTING ? learner : `${learner} (${setting})`;
}

function elbowText(runs: number | null): string {
  return runs === null ? "not yet" : counted(runs, "run");
}

function extractionText(extraction: Extraction | undefined): string {
  if (!extraction) return "-";
  const { seconds, shareOfRunTime } = extraction;
  return `${rounded(1000 * seconds)} ms${shareOfRunTime === null ? "" : ` (${points(shareOfRunTime)}%)`}`;
}
