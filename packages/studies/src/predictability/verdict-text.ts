import { groupBy } from "@runcast/model";
import { counted, listed, points, rounded } from "../wording.ts";
import { DEFAULT_SETTING } from "../work/learners.ts";
import type { GridCell } from "./grid.ts";
import type { TaskPredictability } from "./predictability.ts";
import type { Verdict } from "./verdict.ts";

type Choice = NonNullable<Verdict["choice"]>;

const LEADING_FEATURES = 3;

export function verdictText(task: TaskPredictability): string {
  const { name, runs, verdict } = task;
  const { grade, choice, meanSeconds, spreadSeconds } = verdict;
  const mean = `${rounded(meanSeconds)} s`;
  const spread = `${rounded(spreadSeconds)} s`;
  if (grade === "nearly constant") {
    return `${name} takes a nearly constant time: its mean of ${mean} is off by ${spread} on average, so there is little for features to explain.`;
  }
  if (!choice) {
    return task.unusable.length > 0
      ? `${name} cannot be studied with the features that were asked for.`
      : `${name} has no input that varies, so nothing can explain its durations. Record some, such as sizes.`;
  }

  const error = `off by ${rounded(choice.rae * spreadSeconds)} s on average, where the mean of ${mean} is off by ${spread}`;
  if (grade === "not predictable") {
    return `${name} is not predictable from these features. No choice gets clearly below an RAE of ${points(choice.rae)}%, which is ${error}.`;
  }
  const features = leadingFeatures(choice);
  const mostly = features.length < choice.importance.length ? ", mostly" : "";
  const elbow =
    choice.elbowRuns === null
      ? `The error has not levelled off by ${counted(runs, "run")}, so more may help.`
      : `The error levels off after about ${counted(choice.elbowRuns, "run")}.`;
  return [
    `${name} is ${grade}${features.length > 0 ? `${mostly} from ${listed(features)}` : ""}.`,
    `The choice, marked in the table, is ${learnerText(choice)} on the feature set "${choice.featureSet}". It has an RAE of ${points(choice.rae)}%: it is ${error}.`,
    ...lowerErrorText(task, choice),
    elbow,
  ].join(" ");
}

/** Why the choice is not the lowest figure of the table, where it is not. */
function lowerErrorText({ grid }: TaskPredictability, choice: Choice): string[] {
  const [lowest] = grid.toSorted((a, b) => (a.best.rae ?? Infinity) - (b.best.rae ?? Infinity));
  if (!lowest || lowest.name === choice.featureSet) return [];
  return [
    `"${lowest.name}" reaches ${points(lowest.best.rae)}%, but less than a point is not worth its extra features.`,
  ];
}

export function unusableTexts({ unusable }: TaskPredictability): string[] {
  return [...groupBy(unusable, ({ reason }) => reason)].map(
    ([reason, each]) => `Not used (${reason}): ${listed(each.map(({ feature }) => feature))}.`,
  );
}

export function leadingFeatures({ importance }: Choice): string[] {
  return importance.slice(0, LEADING_FEATURES).map(({ feature }) => feature);
}

export function learnerText({ learner, setting }: GridCell): string {
  return setting === DEFAULT_SETTING ? learner : `${learner} (${setting})`;
}
