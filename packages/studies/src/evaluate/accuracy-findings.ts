import { listed, points, whyNoErrors } from "../wording.ts";
import { beatsTheMean } from "../work/scoring.ts";
import type { Accuracy } from "./accuracy.ts";
import { type Comparison, outcomeOf, type PublishedResult } from "./comparison.ts";
import type { Evaluation } from "./evaluate.ts";

const NAMED_RIVALS = 3;

/** Which method wins, if any clearly does, and whether two stages help. */
export function accuracyFindings({ meanAccuracy: mean, tasks }: Evaluation): string[] {
  if (!mean) return ["Whether two stages help was not measured. --studies accuracy does that."];
  if (mean.comparison.leaders.length === 0) return [whyNoErrors(tasks) ?? "No learner gave a finite prediction."];
  return [`${leadersText(mean.comparison)} ${defaultModelText(mean)}`.trim(), stagesText(mean.comparison)];
}

export function methodName({ learner, approach }: PublishedResult): string {
  return `${learner} in ${approach === "singleStage" ? "one stage" : "two stages"}`;
}

function leadersText({ leaders }: Comparison): string {
  const [first, rivals] = [leaders[0]!, leaders.slice(1)];
  const methods = "the published methods that a scheduler can use";
  const rae = `${points(first.rae)}%`;
  if (!beatsTheMean(first.rae)) {
    return `None of ${methods} does much better than always predicting the mean: the lowest RAE is ${rae}.`;
  }
  if (rivals.length === 0) return `Of ${methods}, ${methodName(first)} does best, with an RAE of ${rae}.`;
  const others = rivals.length > NAMED_RIVALS ? `${rivals.length} others` : listed(rivals.map(methodName));
  return `None of ${methods} is clearly best: ${methodName(first)} has the lowest RAE, ${rae}, but ${others} ${rivals.length > 1 ? "are" : "is"} too close to call.`;
}

function defaultModelText({ defaultModel, comparison }: Accuracy): string {
  if (!comparison.defaultModel) return "";
  const verdict = { better: "clearly better", worse: "clearly worse", level: "about the same" };
  return `Runcast's default model has ${points(defaultModel)}%, which is ${verdict[outcomeOf(comparison.defaultModel)]}.`;
}

function stagesText({ stages }: Comparison): string {
  if (!stages) return "Two stages cannot help here: the runs state no usage for the first stage to forecast.";
  const { one, two, gain } = stages;
  const verdict = { better: "help", worse: "do harm", level: "make no clear difference" };
  return `Two stages ${verdict[outcomeOf(gain)]}: their lowest RAE is ${points(two.rae)}%, against ${points(one.rae)}% in one stage, and these runs can show a difference of more than ${points(gain.margin)} points.`;
}
