import type { QuantileForest } from "@runcast/learners";
import type { Question } from "../candidates/candidate.ts";
import { CANDIDATES, type CandidateName } from "../candidates/list.ts";
import { extrapolation, type Trend, trendAt } from "../candidates/trend-fit.ts";
import type { Point } from "../features/design.ts";
import type { Estimate } from "../intervals/estimate.ts";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import type { BlendErrors } from "./blend-errors.ts";

/** A fitted candidate: its name, and whatever its `fit` gave. */
export interface Member {
  learner: CandidateName;
  forest?: QuantileForest;
}

/** The winning blend for one quantity: the duration, or one runtime parameter. */
export interface Estimator extends BlendErrors {
  offset: number;
  /** Whether the engine counts in whole units. The median of whole numbers is one too. */
  isWhole: boolean;
  /** Nine in ten runs lay within these, on the log scale and a usual machine. Models of format 1 lack it. */
  usualRange?: [low: number, high: number];
  trend: Trend;
  /** The first always answers, and stands in for any other that cannot. */
  members: { member: Member; share: number }[];
}

const spread = { below: 0, above: 0 };

export function estimateWith(estimator: Estimator, question: Question, point: Point, usage: () => number[]): Estimate {
  const { offset, isWhole, trend, members, bias, spreadFloor, spreadCaps, calibration } = estimator;
  const query = { question, row: point.row, offset, trendValue: trendAt(trend, point.row), usage };
  // Forests are flat beyond what they saw, so every member answers for the nearest seen input and the trend goes on.
  let centre = bias + question.slowness + extrapolation(trend, point);
  let below = spreadFloor;
  let above = spreadFloor;
  let standIn: number | undefined;
  for (const { member, share } of members) {
    spread.below = spread.above = 0;
    const median = CANDIDATES[member.learner].ask(member, query, spread);
    standIn ??= median;
    centre += share * (Number.isNaN(median) ? standIn : median);
    below += share * spread.below;
    above += share * spread.above;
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
