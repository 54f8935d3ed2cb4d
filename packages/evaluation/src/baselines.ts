import type { SucceededEvent, TaskSpec } from "@runcast/contract";
import { learnerNamed } from "@runcast/learners";
import { fitTwoStage, mean, type TwoStage } from "@runcast/model";

/** The paper trains once. To keep up with a stream it is refitted as the history grows, on the latest runs. */
const REFIT_SHARE = 0.2;
const MAX_RUNS_BETWEEN_REFITS = 1_000;
const MAX_FITTED_RUNS = 5_000;

export interface BaselineSeconds {
  lastRun: number;
  meanOf10: number;
  twoStage: number;
}

/** What users have today, and the published method, for one task type. */
export class Baselines {
  readonly #runs: SucceededEvent[] = [];
  #twoStage: TwoStage | undefined;
  #fittedAt = 0;

  learn(run: SucceededEvent): void {
    this.#runs.push(run);
  }

  /** Needs at least one run learned. */
  predict(spec: TaskSpec): BaselineSeconds {
    const runs = this.#runs;
    if (
      !this.#twoStage ||
      runs.length - this.#fittedAt >= Math.min(MAX_RUNS_BETWEEN_REFITS, REFIT_SHARE * this.#fittedAt)
    ) {
      const forest = learnerNamed("forest");
      this.#twoStage = fitTwoStage(runs.slice(-MAX_FITTED_RUNS), { stage1: forest, stage2: forest, seed: runs.length });
      this.#fittedAt = runs.length;
    }
    const latest = runs.slice(-10).map(({ durationSeconds }) => durationSeconds);
    return { lastRun: latest.at(-1)!, meanOf10: mean(latest), twoStage: this.#twoStage.predict(spec) };
  }
}
