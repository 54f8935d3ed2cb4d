import type { Estimate } from "../estimate.ts";
import type { BlendErrors } from "./blend-errors.ts";
import { askMember, type Member } from "./candidates.ts";
import type { Point } from "./design.ts";
import type { Question } from "./example.ts";
import { fromLog, toLog } from "./log-scale.ts";
import { extrapolation, type Trend, trendAt } from "./trend.ts";

/** The winning blend for one quantity: the duration, or one runtime parameter. */
export interface Estimator extends BlendErrors {
  offset: number;
  /** Whether the engine counts in whole units. The median of whole numbers is one too. */
  isWhole: boolean;
  trend: Trend;
  /** The first always answers, and stands in for any other that cannot. */
  members: { member: Member; share: number }[];
}

const answer = new Float64Array(3);

export function estimateWith(estimator: Estimator, question: Question, point: Point, usage: () => number[]): Estimate {
  const { offset, isWhole, trend, members, bias, spreadFloor, spreadCaps, calibration } = estimator;
  const trendValue = trendAt(trend, point.row);
  const prompt = { question, row: point.row, offset, trendValue, usage };
  // Forests are flat beyond what they saw, so every member answers for the nearest seen input and the trend goes on.
  let centre = bias + question.slowness + extrapolation(trend, point);
  let below = spreadFloor;
  let above = spreadFloor;
  let standIn: number | undefined;
  for (const { member, share } of members) {
    askMember(member, prompt, answer);
    standIn ??= answer[1]!;
    centre += share * (Number.isNaN(answer[1]) ? standIn : answer[1]!);
    if (!("forest" in member)) continue;
    below += share * (answer[1]! - answer[0]!);
    above += share * (answer[2]! - answer[1]!);
  }
  if (isWhole) centre = toLog(Math.round(fromLog(centre, offset)), offset);
  return {
    offset,
    centre,
    below: Math.min(below, spreadCaps.below),
    above: Math.min(above, spreadCaps.above),
    calibration,
  };
}
