import type { TaskSpec, Usage, UsageField } from "@runcast/contract";
import { adjusted } from "../calibration/estimate.ts";
import type { Behaviour } from "../familiarity/behaviour.ts";
import { Design, type SavedDesign } from "../features/design.ts";
import { type Context, coresOf, featuresOf, SLOWNESS_FEATURE, workHash } from "../features/features.ts";
import { appliedForKind, type Effects, kindVariance } from "../machines/effects.ts";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import { clamp } from "../numbers/statistics.ts";
import { Estimator, type SavedEstimator } from "./estimator.ts";
import type { Answer, ModelSummary, TaskModel } from "./task-model.ts";

interface Parts<D = Design, E = Estimator> {
  summary: ModelSummary;
  design: D;
  seconds: E;
  usage: { field: UsageField; estimator: E }[];
  isWhole: boolean;
  /** Hardly any run had fewer cores than this. */
  fewCores: number;
  distrust: number;
  /** The slowness of a workflow run is nothing new within these. */
  slowness: [low: number, high: number];
}

export type SavedTrendForest = Parts<SavedDesign, SavedEstimator> & { kind: "trend-forest" };

/** The default model: one estimator for the duration, and one for each runtime parameter. */
export class TrendForestModel implements TaskModel {
  readonly summary: ModelSummary;
  readonly #parts: Parts;
  readonly #effects: Effects;

  constructor(parts: Parts) {
    this.summary = parts.summary;
    this.#parts = parts;
    this.#effects = new Map(parts.summary.machines?.map((effect) => [effect.label, effect]));
  }

  static load(saved: SavedTrendForest): TrendForestModel {
    const usage = saved.usage.map(({ field, estimator }) => ({ field, estimator: new Estimator(estimator) }));
    return new TrendForestModel({
      ...saved,
      design: new Design(saved.design),
      seconds: new Estimator(saved.seconds),
      usage,
    });
  }

  save(): SavedTrendForest {
    const { design, seconds } = this.#parts;
    const usage = this.#parts.usage.map(({ field, estimator }) => ({ field, estimator: estimator.saved }));
    return { ...this.#parts, kind: "trend-forest", design: design.toJSON(), seconds: seconds.saved, usage };
  }

  answer(spec: TaskSpec, context: Context, behaviour?: Behaviour): Answer {
    const { design, seconds, usage, isWhole, fewCores, slowness, distrust } = this.#parts;
    const point = design.point(featuresOf(spec), context);
    let hash: number | undefined;
    const work = () => (hash ??= workHash(spec));
    const usageMedians = () => {
      const medians: Usage = {};
      for (const { field, estimator } of usage)
        medians[field] = fromLog(estimator.median(point, work), estimator.saved.offset);
      return medians;
    };
    const learned = seconds.estimate(point, work);
    let shift = appliedForKind(this.#effects, spec.machine);
    let doubt = kindVariance(this.#effects, spec.machine, shift);

    const day = context[SLOWNESS_FEATURE];
    if (day !== undefined && point.beyond && behaviour === "larger") {
      // The trend was learned from other work than this. What it cannot vouch for follows the run's finished tasks.
      const { trend, skill } = seconds.saved;
      const pull = (1 - skill ** distrust) * (trend.centre + Math.log(day) - learned.centre);
      shift += pull;
      doubt += pull ** 2 / 2;
    } else if (day !== undefined) {
      // On a day far slower or faster than any that the model has seen, a task follows the rest of its workflow run.
      const margin = behaviour === "slower" ? 1 : 2;
      const surplus = Math.log(day / clamp(day, slowness[0] / margin, slowness[1] * margin));
      // Upstream tasks are slow on that day too, so what the trend has added for them is not added again.
      shift += surplus - clamp(learned.parts.further, Math.min(0, surplus), Math.max(0, surplus));
      doubt += surplus ** 2 / 2;
    }

    // With fewer cores than it has had, a task still needs its CPU time.
    const cores = coresOf(spec) ?? Infinity;
    if (cores < fewCores) {
      const {
        userCpuSeconds = 0,
        systemCpuSeconds = 0,
        cpuSeconds = userCpuSeconds + systemCpuSeconds,
      } = usageMedians();
      shift = Math.max(shift, toLog(cpuSeconds / cores, learned.offset) - learned.centre);
    }
    return {
      seconds: adjusted(learned, shift, doubt),
      isWhole,
      isPartial: point.lost.length > 0,
      usageMedians,
      peakMemoryBytes: () => usage.find(({ field }) => field === "peakMemoryBytes")?.estimator.estimate(point, work),
    };
  }
}
