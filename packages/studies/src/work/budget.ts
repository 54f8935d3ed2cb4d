import type { SucceededEvent } from "@runcast/contract";
import { learnerNamed } from "@runcast/learners";
import { FeatureEncoder, sum } from "@runcast/model";
import { parametersOf } from "../parameters.ts";

/** What one learner may cost before it has to be asked for by name. */
const BUDGET_CPU_SECONDS = 600;
/** The dense learners give at most this many of a column's labels a feature. */
const MAX_LABEL_FEATURES = 64;

/** CPU microseconds to fit one run, by the number of features. A formula, so that no timing can sway a result. */
const MICROSECONDS_PER_RUN: Record<string, (width: number) => number> = {
  mlp: (width) => 100 + 2.7 * width ** 2,
  "bagged-m5p": (width) => 130 + 10 * width,
};

/** `fits` models, each on about all of these runs and on these parameters of theirs. */
export interface Workload {
  runs: readonly SucceededEvent[];
  features: readonly string[];
  fits: number;
}

export interface LearnerPlan {
  learners: string[];
  /** Default learners that would take too long on this history. */
  tooSlow: { learner: string; cpuMinutes: number }[];
}

export function planLearners(
  asked: readonly string[] | undefined,
  defaults: readonly string[],
  workloads: readonly Workload[],
): LearnerPlan {
  if (asked) return { learners: [...new Set(asked.map((name) => learnerNamed(name).name))], tooSlow: [] };
  const sizes = workloads.map((load) => ({ fittedRuns: load.fits * load.runs.length, width: widthOf(load) }));
  const secondsOf = (learner: string) =>
    sum(sizes.map(({ fittedRuns, width }) => fittedRuns * (MICROSECONDS_PER_RUN[learner]?.(width) ?? 0))) / 1e6;
  const slow = defaults.filter((learner) => secondsOf(learner) > BUDGET_CPU_SECONDS);
  return {
    learners: defaults.filter((learner) => !slow.includes(learner)),
    tooSlow: slow.map((learner) => ({ learner, cpuMinutes: Math.round(secondsOf(learner) / 60) })),
  };
}

function widthOf({ runs, features }: Workload): number {
  const columns = FeatureEncoder.fit(runs.map(parametersOf)).columns.filter(({ name }) => features.includes(name));
  return sum(columns.map(({ labels }) => Math.min(MAX_LABEL_FEATURES, labels.length || 1)));
}
