import { USAGE_FIELDS, type UsageField } from "@runcast/contract";
import { pick, pickRows } from "@runcast/learners";
import { JUDGED_RUNS } from "../bounds.ts";
import { type DesignedRows, designRows, trainingColumnsOf } from "../features/design.ts";
import {
  coresOf,
  featuresOf,
  followsDrift,
  namesItsWork,
  PREFIX,
  SLOWNESS_FEATURE,
  workHash,
} from "../features/features.ts";
import { chooseOffset, fromLog, toLog } from "../numbers/log-scale.ts";
import { ascending, median, sortedQuantile } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import { parametersOf } from "../settings.ts";
import { type Estimator, fitEstimator } from "./estimator.ts";
import { type Example, examplesOf } from "./examples.ts";
import { type FitJob, heldOutRae, summaryOf } from "./job.ts";
import { levelled } from "./levelling.ts";
import { withLowerBounds } from "./lower-bounds.ts";
import { screened } from "./screening.ts";
import { fitTrend } from "./trend.ts";
import { TrendForestModel } from "./trend-forest-model.ts";

/** Fits the default model. A model that is only to score runs needs no forecasts of usage. */
export function fitTrendForest(job: FitJob, usageFields: readonly UsageField[] = USAGE_FIELDS): TrendForestModel {
  const { runs, timeouts, seed, settings } = job;
  const P = parametersOf(settings);
  const examples = examplesOf(job);
  const { rows, boundsFrom } = examples;
  const durations = Float64Array.from(runs, ({ event }) => event.durationSeconds);
  const offset = chooseOffset(durations);
  const logs = Float64Array.from(rows, ({ seconds }) => toLog(seconds, offset));
  // Where many runs time out, those that succeed are the short ones, and earlier durations mislead.
  const isCensored = timeouts.length > P.censoredShare * (runs.length + timeouts.length);
  const offered = trainingColumnsOf(
    rows.map(({ event }) => featuresOf(event)),
    rows.map(({ context }) => context),
  ).filter(({ column }) => column.name !== SLOWNESS_FEATURE && !(isCensored && followsDrift(column.name)));
  const designed = designRows(screened(offered, logs, boundsFrom, P), rows.length, P);
  const works = Float64Array.from(rows, ({ event }, row) =>
    row < boundsFrom && namesItsWork(event) ? workHash(event) : NaN,
  );

  const history = levelled(examples, designed, logs, { settings, isCensored });
  const { known, shifts } = history;
  let { weights, trendFit } = history;
  let targets = known;
  if (boundsFrom < rows.length) {
    ({ targets, weights } = withLowerBounds(known, trendFit.leftOut, weights, boundsFrom));
    trendFit = fitTrend(designed.terms, targets, weights, P.durationTerms, P);
  }
  // A workflow run's slowness has about one value per run, which trees would only learn by heart.
  const isOfRun = (at: number) => designed.design.columns[at]!.name.startsWith(PREFIX.run);
  const table = {
    ...designed.table,
    columns: designed.table.columns.map((values, at) => (isOfRun(at) ? values.map(() => 0) : values)),
  };
  const fitted = fitEstimator(
    {
      table,
      offset,
      targets,
      known,
      boundsFrom,
      isCensored,
      weights,
      works,
      trendFit,
      trees: [P.remainderTrees, P.plainTrees],
      seed,
    },
    P,
  );

  const rowOf = new Map(rows.map(({ run }, row) => [run, row]));
  const raeOf = (heldOut: Float64Array) =>
    heldOutRae(job, (run) => fromLog(heldOut[rowOf.get(run)!]! + shifts[rowOf.get(run)!]!, offset));
  const [typical, validationRae] = [median(durations), raeOf(fitted.heldOut)];
  const days = ascending(runs.map(({ context }) => context[SLOWNESS_FEATURE] ?? 1));
  const cores = ascending(runs.flatMap(({ event }) => coresOf(event) ?? []));
  return new TrendForestModel({
    summary: {
      ...summaryOf(job),
      ...history.summary,
      learner: "trend-forest",
      validationRae,
      contest: [
        { learner: "median", rae: heldOutRae(job, () => typical), share: 0 },
        { learner: "trend", rae: raeOf(trendFit.leftOut), share: 0 },
        { learner: "trend-forest", rae: validationRae, share: 1 },
      ],
    },
    design: designed.design,
    seconds: fitted.estimator,
    usage: (P.usageTerms > 0 ? usageFields : []).flatMap((field) => {
      const estimator = fitUsage(field, rows.slice(0, boundsFrom), designed, works, seed, P);
      return estimator ? { field, estimator } : [];
    }),
    isWhole: durations.filter(Number.isInteger).length >= 0.9 * durations.length,
    slowness: [days[0]! / P.usualSlowness, days.at(-1)! * P.usualSlowness],
    distrust: P.distrust,
    fewCores: sortedQuantile(cores, 0.05) || 0,
  });
}

/** Stage 1: one runtime parameter. Only memory, whose spread decides where a task fits, is worth a forest. */
function fitUsage(
  field: UsageField,
  examples: Example[],
  designed: DesignedRows,
  works: Float64Array,
  seed: number,
  P: Parameters,
): Estimator | undefined {
  const rows = [...examples.keys()]
    .filter((row) => examples[row]!.event.usage?.[field] !== undefined)
    .slice(-JUDGED_RUNS);
  if (rows.length === 0) return undefined;
  const amounts = Float64Array.from(rows, (row) => examples[row]!.event.usage![field]!);
  const offset = chooseOffset(amounts);
  const targets = amounts.map((amount) => toLog(amount, offset));
  const weights = targets.map(() => 1);
  const isWhole = rows.length === designed.table.rowCount;
  const terms = isWhole
    ? designed.terms
    : designed.terms.map(({ term, values }) => ({ term, values: pick(values, rows) }));
  const trees = field === "peakMemoryBytes" ? Math.ceil(P.remainderTrees / 3) : 0;
  const fitting = {
    table: isWhole || trees === 0 ? designed.table : pickRows(designed.table, rows),
    trendFit: fitTrend(terms, targets, weights, P.usageTerms, { ...P, trendRounds: 2 }),
    works: pick(works, rows),
  };
  return fitEstimator(
    { ...fitting, offset, targets, known: targets, boundsFrom: rows.length, weights, trees: [trees, 0], seed },
    P,
  ).estimator;
}
