import { type FinishScore, type JobScore, METHODS, type ReplayReport, type Score } from "@runcast/evaluation";
import { MIN_TRAINING_RUNS } from "@runcast/model";
import {
  barsByName,
  COLOURS,
  charts,
  dotsByName,
  finding,
  raeAxis,
  type Section,
  table,
  text,
} from "@runcast/studies/report";
import { percent } from "../terminal.ts";
import { counted, type Namer, whole } from "../wording.ts";

const CHARTED_TASKS = 20;

const LOOKS: Record<(typeof METHODS)[number], { name: string; colour: string }> = {
  runcast: { name: "Runcast", colour: COLOURS.blue },
  lastRun: { name: "Last run", colour: COLOURS.grey },
  meanOf10: { name: "Mean of 10", colour: COLOURS.orange },
  twoStage: { name: "Two-stage", colour: COLOURS.pink },
};

const WARM_UP = `A run is scored once ${MIN_TRAINING_RUNS} runs of its task type have finished before it is predicted.`;

export function accuracySections(report: ReplayReport, nameOf: Namer): Section[] {
  const { jobs, finishTimes } = report;
  return [
    ...(jobs ? [jobSection(jobs)] : []),
    durationSection(report, nameOf),
    ...(finishTimes ? [finishSection(finishTimes)] : []),
  ];
}

function durationSection({ overall, tasks, trainings }: ReplayReport, nameOf: Namer): Section {
  const title = "How well it would have predicted durations";
  if (overall.scoredRuns === 0) {
    return {
      title,
      blocks: [text(`No run could be scored. ${WARM_UP} Replay several runs of the workflow together.`)],
    };
  }
  const scored = tasks.filter(({ scoredRuns }) => scoredRuns > 0).sort((a, b) => b.scoredRuns - a.scoredRuns);
  const unscored = tasks.length - scored.length;
  const cells = ({ scoredRuns, rae, coverage }: Score) => [
    whole(scoredRuns),
    ...METHODS.map((method) => percent(rae[method])),
    percent(coverage),
  ];
  const rows = [...scored.map((task) => [nameOf(task), ...cells(task)]), ["Overall", ...cells(overall)]];
  const chartOf = (caption: string, scores: [name: string, score: Score][]) => {
    const values = scores.flatMap(([name, { rae }]) =>
      METHODS.flatMap((method) => {
        const value = rae[method];
        return value === null ? [] : { name, series: LOOKS[method].name, value, label: percent(value) };
      }),
    );
    return { caption, values, series: Object.values(LOOKS), axis: raeAxis(values.map(({ value }) => value)) };
  };
  const errorCharts = [
    barsByName(chartOf("Error over all scored runs", [[counted(overall.scoredRuns, "run"), overall]])),
    dotsByName(
      chartOf(
        "Error of the task types with the most runs",
        scored.slice(0, CHARTED_TASKS).map((task) => [nameOf(task), task]),
      ),
    ),
  ];
  const blocks = [
    ...verdictOn(overall).map(finding),
    charts(...(overall.rae.runcast === null ? [] : errorCharts.slice(0, scored.length))),
    table(["Task", "Scored", ...METHODS.map((method) => LOOKS[method].name), "Coverage"], rows),
    text(
      "Errors are RAE: total error over the total spread about each task type's mean. Lower is better. Two-stage is the method of Pham et al. Coverage is the share of runs between our p05 and p95, ideally 90%.",
    ),
    text(
      `${WARM_UP}${unscored > 0 ? ` Task types with none: ${whole(unscored)}.` : ""} Trainings: ${whole(trainings.growth)} for growth, ${whole(trainings.drift)} for drift.`,
    ),
  ];
  return { title, blocks };
}

function verdictOn({ scoredRuns, rae, coverage }: Score): string[] {
  const [best] = METHODS.filter((method) => method !== "runcast").sort((a, b) => rae[a]! - rae[b]!);
  if (rae.runcast === null) return [];
  return [
    `On the durations of the ${counted(scoredRuns, "run")} that could be scored, Runcast's error is ${percent(rae.runcast)}, and the best of the other methods, "${LOOKS[best!].name}", has ${percent(rae[best!])}. Runcast's 90% intervals hold ${percent(coverage)} of them.`,
  ];
}

function jobSection({ jobs, answered, coverage, errorFactor }: JobScore): Section {
  const factors = [
    ["Runcast", errorFactor.runcast],
    ["The user's last two jobs", errorFactor.usersLastTwo],
    ["The job's own limit", errorFactor.ownLimit],
  ] as const;
  const blocks = [
    finding(
      `Runcast answered for ${percent(answered)} of ${counted(jobs, "job")}, new names included, and its 90% intervals hold ${percent(coverage)} of those.`,
    ),
    table(
      ["Prediction", "Off by a factor of"],
      factors.map(([name, factor]) => [name, factor.toFixed(2)]),
    ),
    text(
      "The factor is the geometric mean of how many times too long or too short a prediction was; 1 is perfect. Where a method has no answer, the job's own limit stands in.",
    ),
  ];
  return { title: "How well it would have predicted batch jobs", blocks };
}

function finishSection({ runs, error, lastRunError, coverage }: FinishScore): Section {
  const words = `Finish times, over ${runs} of the workflow runs: off by ${percent(error)} of a run's length, with coverage ${percent(coverage)}. The last run's length is off by ${percent(lastRunError)}.`;
  return { title: "How well it would have predicted finish times", blocks: [finding(words)] };
}
