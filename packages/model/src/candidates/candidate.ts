import type { TaskSpec } from "@runcast/contract";
import type { ForestOptions, Table } from "@runcast/learners";
import type { Context } from "../features/features.ts";
import type { TrendFit } from "./trend-fit.ts";

/** What a model is asked about. */
export interface Question {
  spec: TaskSpec;
  context: Context;
  /** How much slower than usual its machine is, on the log scale. */
  slowness: number;
}

/** What every candidate is fitted to. Targets are on the log scale, as on a usual machine. */
export interface TrainingSet {
  questions: readonly Question[];
  table: Table;
  targets: Float64Array;
  /** Where set, the target is a guess at a run that was cut short or is still going. */
  isLowerBound: readonly boolean[];
  offset: number;
  trendFit: TrendFit;
  /** Stage 1's held-out forecasts, a column per runtime parameter. */
  usageColumns: readonly Float64Array[];
  forestOptions: ForestOptions;
  maxKnownInputs: number;
}

/** A question with what all candidates need worked out once. */
export interface Query {
  question: Question;
  row: Float64Array;
  offset: number;
  trendValue: number;
  /** Stage 1's forecasts. */
  usage: () => number[];
}

export interface Fit<Fitted> {
  /** Plain data, maps and forests, which the model stores. */
  fitted: Fitted;
  /** Each row as predicted without it; NaN where the candidate has no answer. */
  heldOut: Float64Array;
  /** The spread that it claimed for each row. */
  spread?: { below: Float64Array; above: Float64Array };
}

/** One way to predict. To add one, write a file like `median.ts` and name it in `list.ts`. */
export interface Candidate<Fitted extends object = object> {
  /** A candidate that may have no answer is stood in for by the best one that always has. */
  mayAbstain?: true;
  fit(set: TrainingSet): Fit<Fitted>;
  /** Gives the median, or NaN. A candidate that knows its spread writes the distances to its 10% and 90% points. */
  ask(fitted: Fitted, query: Query, spread: { below: number; above: number }): number;
}
