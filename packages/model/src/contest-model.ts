import type { Machine, TaskSpec, Usage } from "@runcast/contract";
import { UPSTREAM_PREFIX } from "./context/feature-names.ts";
import { MACHINE_LEVELS, machineLabel } from "./context/machine-speeds.ts";
import { adjusted, type Estimate, quantileOf } from "./estimate.ts";
import { type Familiarity, warningsFor } from "./familiarity.ts";
import { Design, type Point, type SavedDesign } from "./fit/design.ts";
import { type Estimator, estimateWith } from "./fit/estimator.ts";
import { featuresOf } from "./fit/example.ts";
import { extrapolation, machineEffect, partialTrend } from "./fit/trend.ts";
import { slownessFor, type View } from "./fit/view.ts";
import type { ContextFeatures, ModelSummary } from "./journal.ts";
import { mean } from "./statistics.ts";
import type { Answer, SlownessOf, TaskModel } from "./task-model.ts";

/** A feature that this share of the training runs had is one whose absence the model has not learned to expect. */
const USUAL_PRESENCE = 0.9;
/** How far off an extrapolation may be, as a share of its length on the log scale. */
const EXTRAPOLATION_DOUBT = 0.25;

/** Roughly how much of its range a term of each shape acts on. */
const SHARE_OF_ROWS = { slope: 1, bend: 0.5, label: 0, missing: 0 } as const;

export interface ContestParts<V = View> {
  summary: ModelSummary;
  familiarity: Familiarity;
  /** The shared factors that training assumed for the providers and machine types it saw. */
  assumedSlowness: Map<string, number>;
  full: V;
  /** Fitted without upstream context, for schedulers that ask before the parents have finished. */
  early?: V;
}

export type SavedContestModel = ContestParts<Omit<View, "design"> & { design: SavedDesign }> & { kind: "contest" };

/** The default model: the blend that won the contest, for the duration and for each runtime parameter. */
export class ContestModel implements TaskModel {
  readonly summary: ModelSummary;
  readonly #parts: ContestParts;
  readonly #upstreamColumns: { name: string; presence: number }[];

  constructor(parts: ContestParts) {
    this.summary = parts.summary;
    this.#parts = parts;
    this.#upstreamColumns = parts.full.design.columns.filter(({ name }) => name.startsWith(UPSTREAM_PREFIX));
  }

  static load({ full, early, ...rest }: SavedContestModel): ContestModel {
    const loadView = (view: SavedContestModel["full"]) => ({ ...view, design: new Design(view.design) });
    return new ContestModel({ ...rest, full: loadView(full), early: early && loadView(early) });
  }

  save(): SavedContestModel {
    const { full, early } = this.#parts;
    const saveView = (view: View) => ({ ...view, design: view.design.save() });
    return { ...this.#parts, kind: "contest", full: saveView(full), early: early && saveView(early) };
  }

  answer(spec: TaskSpec, context: ContextFeatures, slownessOf: SlownessOf): Answer {
    const slowness = this.#slownessOn(spec.machine, slownessOf);
    const view = this.#viewFor(context);
    const question = { spec, context, slowness };
    const point = view.design.point(featuresOf(question));

    const stage1: Estimate[] = [];
    const usageEstimate = (index: number) => {
      const { field, estimator } = view.usage[index]!;
      const asked = { spec, context, slowness: slownessFor(field, slowness) };
      return (stage1[index] ??= estimateWith(estimator, asked, point, () => []));
    };
    const usageMedians = () => view.usage.map((_, index) => quantileOf(usageEstimate(index), 0.5));
    const seconds = estimateWith(view.seconds, question, point, usageMedians);
    return {
      seconds: adjusted(seconds, { doubt: doubtAt(view.seconds, view.design, point) }),
      sharedSlowness: slowness,
      ownSlowness: machineEffect(view.seconds.trend, view.design, point.row),
      warnings: warningsFor(spec, this.#parts.familiarity),
      usageMedians() {
        const medians: Usage = {};
        for (const [index, median] of usageMedians().entries()) medians[view.usage[index]!.field] = median;
        return medians;
      },
      peakMemoryBytes() {
        const index = view.usage.findIndex(({ field }) => field === "peakMemoryBytes");
        if (index < 0) return undefined;
        return adjusted(usageEstimate(index), { doubt: doubtAt(view.usage[index]!.estimator, view.design, point) });
      },
    };
  }

  #slownessOn(machine: Machine | undefined, slownessOf: SlownessOf): number {
    const { assumedSlowness } = this.#parts;
    let total = 0;
    for (const level of MACHINE_LEVELS) {
      const label = machineLabel(level, machine);
      const assumed = label === undefined ? 0 : assumedSlowness.get(label);
      const current = assumed === undefined ? slownessOf(label!) : undefined;
      if (current === undefined) {
        total += assumed ?? 0;
        continue;
      }
      // Only differences between factors mean anything, so an unseen machine is placed against those that were seen.
      const seen = [...assumedSlowness].filter(([other]) => other.startsWith(level));
      total += current - (mean(seen.map(([other, then]) => (slownessOf(other) ?? then) - then)) || 0);
    }
    return total;
  }

  #viewFor(context: ContextFeatures): View {
    const { full, early } = this.#parts;
    if (!early) return full;
    let usual = 0;
    let known = 0;
    for (const { name, presence } of this.#upstreamColumns) {
      usual += presence;
      if (context[name] !== undefined) known += presence;
    }
    return known >= usual / 2 ? full : early;
  }
}

/** The error that calibration has not seen: from usual features that are missing, and from extrapolating. */
function doubtAt({ trend }: Estimator, { columns }: Design, point: Point): number {
  const isLost = (column: number) => Number.isNaN(point.row[column]) && columns[column]!.presence >= USUAL_PRESENCE;
  // A slope's coefficient is the effect of one deviation of its feature.
  const lost = partialTrend(trend, ({ shape, column }) => (isLost(column) ? SHARE_OF_ROWS[shape] : 0));
  return Math.hypot(lost, EXTRAPOLATION_DOUBT * extrapolation(trend, point));
}
