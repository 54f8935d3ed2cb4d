import type { Usage } from "@runcast/contract";
import type { Question } from "../candidates/candidate.ts";
import { extrapolation, partialTrend } from "../candidates/trend-fit.ts";
import type { Design, Point } from "../features/design.ts";
import { comesLate, type Features, followsDrift, PREFIX } from "../features/features.ts";
import { adjusted, type Estimate, quantileOf, reaching } from "../intervals/estimate.ts";
import { PARAMETERS } from "../parameters.ts";
import { type Estimator, estimateWith } from "./estimator.ts";
import { slownessFor, type View } from "./view.ts";

const { expectedPresence, extrapolationDoubt } = PARAMETERS.intervals;

/** Roughly how much of its range a term of each shape acts on. */
const SHARE_OF_ROWS = { slope: 1, bend: 0.5, label: 0, missing: 0 } as const;

/** One view's two stages, asked one question. Each runtime parameter is forecast at most once, and only if needed. */
export class ViewAnswer {
  readonly #view: View;
  readonly #question: Question;
  readonly #features: Features;
  readonly #runsHadSubjects: boolean;
  readonly #point: Point;
  readonly #stage1: Estimate[] = [];

  constructor(view: View, question: Question, features: Features, runsHadSubjects: boolean) {
    this.#runsHadSubjects = runsHadSubjects;
    this.#view = view;
    this.#question = question;
    this.#features = features;
    this.#point = view.design.point(features, question.context);
  }

  seconds(furtherDoubt: number): Estimate {
    const { seconds } = this.#view;
    const estimate = estimateWith(seconds, this.#question, this.#point, () => this.#usageMedians());
    return this.#doubted(estimate, seconds, this.#question.slowness, furtherDoubt);
  }

  usage(): Usage {
    const usage: Usage = {};
    this.#usageMedians().forEach((median, index) => (usage[this.#view.usage[index]!.field] = median));
    return usage;
  }

  peakMemoryBytes(): Estimate | undefined {
    const { usage } = this.#view;
    const index = usage.findIndex(({ field }) => field === "peakMemoryBytes");
    if (index < 0) return undefined;
    return this.#doubted(this.#forecast(index), usage[index]!.estimator, 0, 0);
  }

  /** Whether the request leaves out something that varied among the runs, and that nearly all of them had. */
  lacksInputs(): boolean {
    return this.#view.design.columns.some(
      ({ name, presence }, column) =>
        Number.isNaN(this.#point.row[column]) &&
        presence >= expectedPresence &&
        !this.#features.has(name) &&
        !followsDrift(name) &&
        !comesLate(name),
    );
  }

  #doubted(estimate: Estimate, estimator: Estimator, slowness: number, furtherDoubt: number): Estimate {
    const doubt = Math.hypot(doubtAt(estimator, this.#view.design, this.#point, this.#features), furtherDoubt);
    const doubted = adjusted(estimate, { doubt });
    const range = this.#mayBeAnyWork() ? estimator.usualRange : undefined;
    return range ? reaching(doubted, range[0] + slowness, range[1] + slowness) : doubted;
  }

  /** Whether the request says nothing of what told the runs' work apart. Then it may be for any of it. */
  #mayBeAnyWork(): boolean {
    const { spec } = this.#question;
    if (spec.subject !== undefined || spec.parents) return false;
    const inputs = this.#view.design.columns.filter(({ name }) => name.startsWith(PREFIX.input));
    if (inputs.some(({ name }) => this.#features.has(name))) return false;
    return this.#runsHadSubjects || inputs.some(({ presence }) => presence >= expectedPresence);
  }

  /** In the order of the view's runtime parameters. */
  #usageMedians(): number[] {
    return this.#view.usage.map((_, index) => quantileOf(this.#forecast(index), 0.5));
  }

  #forecast(index: number): Estimate {
    if (this.#stage1[index]) return this.#stage1[index];
    const { field, estimator } = this.#view.usage[index]!;
    const { spec, context, slowness } = this.#question;
    const question = { spec, context, slowness: slownessFor(field, slowness) };
    return (this.#stage1[index] = estimateWith(estimator, question, this.#point, () => []));
  }
}

/** The error that calibration has not seen: from usual features that are missing, and from extrapolating. */
function doubtAt({ trend }: Estimator, { columns }: Design, point: Point, features: Features): number {
  const isLost = (column: number) => Number.isNaN(point.row[column]) && columns[column]!.presence >= expectedPresence;
  // A slope's coefficient is the effect of one deviation of its feature.
  const ofNumbers = partialTrend(trend, ({ shape, column }) => (isLost(column) ? SHARE_OF_ROWS[shape] : 0));
  // A label that is left out may be any of those that the trend knows.
  let ofLabels = 0;
  trend.terms.forEach(({ shape, column }, at) => {
    if (shape !== "label" || !isLost(column)) return;
    const { name, labels } = columns[column]!;
    if (!features.has(name)) ofLabels += trend.coefficients[at]! ** 2 / labels.length;
  });
  return Math.hypot(ofNumbers, Math.sqrt(ofLabels), extrapolationDoubt * extrapolation(trend, point));
}
