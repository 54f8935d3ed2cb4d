import { grouped, INDICATORS, shortName } from "../parameters.ts";
import { type Block, charts, finding, type Report, type Section, table, text } from "../report/report.ts";
import { counted, omissions, points, RAE_MEANING, rounded, scopeOf, signedPoints, testMethodOf } from "../wording.ts";
import { curvesChart, durationsChart, gridChart } from "./charts.ts";
import { bestOf } from "./grid.ts";
import type { Extraction, Predictability, TaskPredictability } from "./predictability.ts";
import { GRADE_LIMITS, type Verdict } from "./verdict.ts";
import { leadingFeatures, learnerText, unusableTexts, verdictText } from "./verdict-text.ts";

/** With more task types than this, each one's details are folded away. */
const MAX_OPEN_TASKS = 3;
const OTHER_QUESTIONS =
  "This study uses one stage and hides no machine. runcast evaluate tells whether two stages help, and with --hide how many runs a new machine needs.";

export function predictabilityReport(study: Predictability): Report {
  const { tasks, learners, folds, seed } = study;
  const method = text(
    `Each figure is a ${folds}-fold cross-validation, and the lowest of a learner's few settings, which flatters it a little. A task is predictable up to an RAE of ${100 * GRADE_LIMITS.predictable}%, and partly so up to ${100 * GRADE_LIMITS.partlyPredictable}%. The elbow is the number of runs after which more improve the error by less than a tenth, or by less than one point.`,
  );
  return {
    title: "Input predictability",
    summary: `After Miu and Missier, on ${scopeOf(tasks)}. ${RAE_MEANING}`,
    facts: [
      ["Seed", String(seed)],
      ["Tested by", testMethodOf(folds)],
      ["Learners", learners.join(", ")],
    ],
    sections: [
      ...(tasks.length > 1 ? [verdictsSection(tasks)] : []),
      ...tasks.map((task) => ({
        title: task.name,
        isDetail: tasks.length > MAX_OPEN_TASKS,
        blocks: [
          finding(verdictText(task)),
          ...unusableTexts(task).map(text),
          ...(task.verdict.choice ? gridBlocks(task, learners) : []),
        ],
      })),
      { title: "Method", blocks: [method, text(OTHER_QUESTIONS), ...omissions(study)] },
    ],
  };
}

function verdictsSection(tasks: readonly TaskPredictability[]): Section {
  const rows = tasks.map(({ name, runs, verdict, unusable }) => {
    const choice = usefulChoice(verdict);
    const lacksFeatures = verdict.grade === "no features" && unusable.length > 0;
    return [
      name,
      lacksFeatures ? "cannot use the features asked for" : verdict.grade,
      (choice && leadingFeatures(choice).join(", ")) || "-",
      choice?.learner ?? "-",
      points(verdict.choice?.rae),
      choice ? elbowText(choice.elbowRuns) : "-",
      String(runs),
    ];
  });
  const verdicts = table(["Task", "Verdict", "Mostly from", "Learner", "RAE", "Elbow", "Runs"], rows, 4);
  const hint = text("The HTML report has each task's grid and curves. --only prints one task's grid.");
  return { title: "Verdicts", blocks: tasks.length > MAX_OPEN_TASKS ? [verdicts, hint] : [verdicts] };
}

function gridBlocks(task: TaskPredictability, learners: readonly string[]): Block[] {
  const { grid } = task;
  const columns = [...new Set([...learners, ...grid.map(({ best }) => best.learner)])];
  const choice = usefulChoice(task.verdict);
  const isTimed = grid.some(({ extraction }) => extraction);
  const errors = grid.map((row) => [
    row.name,
    ...columns.map((learner) => ({
      text: points(bestOf(row, learner)?.rae),
      isBest: row.name === choice?.featureSet && learner === choice.learner,
    })),
    elbowText(row.curve.elbowRuns),
    ...(isTimed ? [extractionText(row.extraction)] : []),
  ]);
  const contents = grid.map(({ name, best, features, terms }) => [
    name,
    learnerText(best),
    (terms ?? grouped(features, shortName(INDICATORS))).join(", "),
  ]);
  return [
    table(["Feature set", ...columns, "Elbow", ...(isTimed ? ["Extraction"] : [])], errors),
    ...(isTimed ? [text("Extraction is one pass over the data set, and its share of a run of as many rows.")] : []),
    table(["Feature set", "Learner of its curve", "Features"], contents, 3),
    ...importanceBlocks(choice),
    charts(curvesChart(task), gridChart(task, columns), durationsChart(task)),
  ];
}

function importanceBlocks(choice: Verdict["choice"]): Block[] {
  const rows = choice?.importance.map(({ feature, raeRise }) => [feature, signedPoints(raeRise)]) ?? [];
  const meaning = text("The features that matter, by how many points the RAE rises when one gets another run's value:");
  return rows.length > 0 ? [meaning, table(["Feature", "Rise"], rows)] : [];
}

/** Where features explain little or nothing, the lowest error is chance, and singles nothing out. */
function usefulChoice({ grade, choice }: Verdict): Verdict["choice"] {
  return grade === "predictable" || grade === "partly predictable" ? choice : undefined;
}

function elbowText(runs: number | null): string {
  return runs === null ? "not yet" : counted(runs, "run");
}

function extractionText(extraction: Extraction | undefined): string {
  if (!extraction) return "-";
  const { seconds, shareOfRunTime } = extraction;
  return `${rounded(1000 * seconds)} ms${shareOfRunTime === null ? "" : ` (${points(shareOfRunTime)}%)`}`;
}
