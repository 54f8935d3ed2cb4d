import type { TaskSpec, Usage, UsageField } from "@runcast/contract";
import { adjusted } from "../calibration/estimate.ts";
import { Design, type SavedDesign } from "../features/design.ts";
import { type Context, coresOf, featuresOf, SLOWNESS_FEATURE, workHash } from "../features/features.ts";
import { appliedForKind, type Effects, kindVariance } from "../machines/effects.ts";
import { fromLog, toLog } from "../numbers/log-scale.ts";
import { Estimator, type SavedEstimator } from "./estimator.ts";
import { beyondSeen, type SeenSlowness } from "./slowness.ts";
import type { Answer, ModelSummary, TaskModel } from "./task-model.ts";

interface Parts<D = Design, E = Estimator> {
  summary: ModelSummary;
  design: D;
  seconds: E;
  usage: { field: UsageField; estimator: E }[];
  isWhole: boolean;
  /** Hardly any run had fewer cores than this. */
  fewCores: number;
  slowness: SeenSlowness;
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

  answer(spec: TaskSpec, context: Context, distrust = 0): Answer {
    const { design, seconds, usage, isWhole, fewCores, slowness } = this.#parts;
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
    if (day !== undefined && point.beyond && distrust > 0) {
      // The trend was learned from other work than this. What it cannot vouch for follows the run's finished tasks.
      const { trend, skill } = seconds.saved;
      const pull = (1 - skill ** distrust) * (trend.centre + Math.log(day) - learned.centre);
      shift += pull;
      doubt += pull ** 2 / 2;
    } else if (day !== undefined) {
      shift += beyondSeen(slowness, Math.log(day));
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
      usageMedians,
      peakMemoryBytes: () => usage.find(({ field }) => field === "peakMemoryBytes")?.estimator.estimate(point, work),
    };
  }
}
