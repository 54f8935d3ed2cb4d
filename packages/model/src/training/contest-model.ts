import type { Machine, TaskSpec, Usage } from "@runcast/contract";
import { extrapolation, partialTrend } from "../candidates/trend-fit.ts";
import { Design, type Point, type SavedDesign } from "../features/design.ts";
import { type Familiarity, warningsFor } from "../features/familiarity.ts";
import { type Context, comesLate, featuresOf, followsDrift } from "../features/features.ts";
import { adjusted, type Estimate, quantileOf } from "../intervals/estimate.ts";
import { MACHINE_LEVELS, machineLabel } from "../machines/effects.ts";
import { mean } from "../numbers/statistics.ts";
import { PARAMETERS } from "../parameters.ts";
import type { ModelSummary } from "../state/journal.ts";
import { type Estimator, estimateWith } from "./estimator.ts";
import type { Answer, TaskModel } from "./task-model.ts";
import { slownessFor, type View } from "./view.ts";

const { expectedPresence, extrapolationDoubt } = PARAMETERS.intervals;

/** Roughly how much of its range a term of each shape acts on. */
const SHARE_OF_ROWS = { slope: 1, bend: 0.5, label: 0, missing: 0 } as const;

interface Parts<V = View> {
  summary: ModelSummary;
  familiarity: Familiarity;
  full: V;
  /** Fitted without what the workflow run itself reveals, for schedulers that ask before the parents have finished. */
  early?: V;
}

export type SavedContestModel = Parts<Omit<View, "design"> & { design: SavedDesign }> & { kind: "contest" };

/** The default model: the blend that won the contest, for the duration and for each runtime parameter. */
export class ContestModel implements TaskModel {
  readonly summary: ModelSummary;
  readonly #parts: Parts;
  readonly #lateColumns: { name: string; presence: number }[];
  readonly #slowness: Map<string, number>;
  /** How much the hosts differ, which is a doubt where a request names none that is known. */
  readonly #hostDeviation: number;

  constructor(parts: Parts) {
    this.summary = parts.summary;
    this.#parts = parts;
    this.#lateColumns = parts.full.design.columns.filter(({ name }) => comesLate(name));
    const { machines = [] } = parts.summary;
    this.#slowness = new Map(machines.map(({ label, applied }) => [label, applied]));
    const hosts = machines.filter(({ label }) => label.startsWith("host"));
    this.#hostDeviation = Math.sqrt(mean(hosts.map(({ applied }) => applied ** 2))) || 0;
  }

  static load({ summary, familiarity, full, early }: SavedContestModel): ContestModel {
    const loadView = (view: SavedContestModel["full"]) => ({ ...view, design: new Design(view.design) });
    return new ContestModel({ summary, familiarity, full: loadView(full), early: early && loadView(early) });
  }

  save() {
    return { ...this.#parts, kind: "contest" as const };
  }

  answer(spec: TaskSpec, context: Context): Answer {
    const slowness = this.#slownessOn(spec.machine);
    const view = this.#viewFor(context);
    const { design, usage } = view;
    const features = featuresOf(spec, context);
    const point = design.point(features);

    const stage1: Estimate[] = [];
    const usageEstimate = (index: number) => {
      const { field, estimator } = usage[index]!;
      const question = { spec, context, slowness: slownessFor(field, slowness) };
      return (stage1[index] ??= estimateWith(estimator, question, point, () => []));
    };
    const usageMedians = () => usage.map((_, index) => quantileOf(usageEstimate(index), 0.5));
    const seconds = estimateWith(view.seconds, { spec, context, slowness }, point, usageMedians);
    const hostDoubt = this.#slowness.has(machineLabel("host", spec.machine) ?? "") ? 0 : this.#hostDeviation;
    const warnings = warningsFor(spec, this.#parts.familiarity);
    return {
      seconds: adjusted(seconds, { doubt: Math.hypot(doubtAt(view.seconds, design, point), hostDoubt) }),
      warnings,
      lacksInputs:
        design.columns.some(
          ({ name, presence }, column) =>
            Number.isNaN(point.row[column]) &&
            presence >= expectedPresence &&
            !features.has(name) &&
            !followsDrift(name) &&
            !comesLate(name),
        ) || warnings.some(({ code, detail }) => code === "missing-input" && detail === "subject"),
      usageMedians() {
        const medians: Usage = {};
        for (const [index, median] of usageMedians().entries()) medians[usage[index]!.field] = median;
        return medians;
      },
      peakMemoryBytes() {
        const index = usage.findIndex(({ field }) => field === "peakMemoryBytes");
        if (index < 0) return undefined;
        return adjusted(usageEstimate(index), { doubt: doubtAt(usage[index]!.estimator, design, point) });
      },
    };
  }

  #slownessOn(machine: Machine | undefined): number {
    let total = 0;
    for (const level of MACHINE_LEVELS) total += this.#slowness.get(machineLabel(level, machine) ?? "") ?? 0;
    return total;
  }

  #viewFor(context: Context): View {
    const { full, early } = this.#parts;
    if (!early) return full;
    let usual = 0;
    let known = 0;
    for (const { name, presence } of this.#lateColumns) {
      usual += presence;
      if (context[name] !== undefined) known += presence;
    }
    return known >= usual / 2 ? full : early;
  }
}

/** The error that calibration has not seen: from usual features that are missing, and from extrapolating. */
function doubtAt({ trend }: Estimator, { columns }: Design, point: Point): number {
  const isLost = (column: number) => Number.isNaN(point.row[column]) && columns[column]!.presence >= expectedPresence;
  // A slope's coefficient is the effect of one deviation of its feature.
  const lost = partialTrend(trend, ({ shape, column }) => (isLost(column) ? SHARE_OF_ROWS[shape] : 0));
  return Math.hypot(lost, extrapolationDoubt * extrapolation(trend, point));
}
