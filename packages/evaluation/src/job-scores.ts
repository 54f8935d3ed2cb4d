import type { Prediction, SucceededEvent } from "@runcast/contract";
import { mean } from "@runcast/model";

/** Until this many jobs have finished, no method has anything to go by. */
const WARM_UP_JOBS = 20;

/** How a batch system's jobs were predicted, new names included. RAE cannot say: it needs several runs of a name. */
export interface JobScore {
  jobs: number;
  /** Shares: of the jobs that got an answer, and of those that fell inside its interval. */
  answered: number;
  coverage: number | null;
  /** exp(mean absolute log error). A method with no answer falls back on the job's own limit. */
  errorFactor: { runcast: number; usersLastTwo: number; ownLimit: number };
}

/** Scores the jobs that name their user and state a time limit, beside Tsafrir's rule and that limit. */
export class JobScores {
  readonly #lastTwo = new Map<string, number[]>();
  readonly #errors = { runcast: 0, usersLastTwo: 0, ownLimit: 0 };
  #finished = 0;
  #jobs = 0;
  #answered = 0;
  #covered = 0;

  learn(event: SucceededEvent): void {
    const user = userOf(event);
    this.#finished++;
    if (user) this.#lastTwo.set(user, [...(this.#lastTwo.get(user) ?? []), event.durationSeconds].slice(-2));
  }

  score(event: SucceededEvent, { quantiles }: Prediction): void {
    const [user, limit, actual] = [userOf(event), event.limits?.seconds, event.durationSeconds];
    if (!user || !limit || this.#finished < WARM_UP_JOBS) return;
    const errorOf = (seconds = limit) => Math.abs(Math.log1p(seconds) - Math.log1p(actual));
    const lastTwo = this.#lastTwo.get(user);
    this.#errors.runcast += errorOf(quantiles?.p50);
    this.#errors.usersLastTwo += errorOf(lastTwo && Math.min(limit, mean(lastTwo)));
    this.#errors.ownLimit += errorOf();
    this.#jobs++;
    this.#answered += Number(quantiles !== undefined);
    this.#covered += Number(quantiles !== undefined && quantiles.p05 <= actual && actual <= quantiles.p95);
  }

  total(): JobScore | undefined {
    const jobs = this.#jobs;
    if (jobs === 0) return undefined;
    const { runcast, usersLastTwo, ownLimit } = this.#errors;
    const factor = (error: number) => Math.exp(error / jobs);
    return {
      jobs,
      answered: this.#answered / jobs,
      coverage: this.#answered > 0 ? this.#covered / this.#answered : null,
      errorFactor: { runcast: factor(runcast), usersLastTwo: factor(usersLastTwo), ownLimit: factor(ownLimit) },
    };
  }
}

function userOf({ workflow, inputs }: SucceededEvent): string | undefined {
  return inputs?.user === undefined ? undefined : JSON.stringify([workflow, inputs.user]);
}
