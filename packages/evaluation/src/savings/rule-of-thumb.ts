import type { SucceededEvent } from "@runcast/contract";
import { usedBy } from "@runcast/model";
import type { Limits } from "./accounts.ts";

const MIN_RUNS = 5;
const MARGIN = 1.2;
/** Schedulers count in minutes. */
const LEAST_LIMIT_SECONDS = 60;

/** What a careful person would ask for: the most that one task type has needed so far, plus a fifth. */
export class RuleOfThumb {
  #runs = 0;
  #mostSeconds = 0;
  #mostBytes = 0;

  learn(run: SucceededEvent): void {
    this.#runs += 1;
    this.#mostSeconds = Math.max(this.#mostSeconds, run.durationSeconds);
    this.#mostBytes = Math.max(this.#mostBytes, usedBy(run).memoryBytes ?? 0);
  }

  limits(): Limits {
    if (this.#runs < MIN_RUNS) return {};
    return {
      seconds: Math.max(LEAST_LIMIT_SECONDS, MARGIN * this.#mostSeconds),
      memoryBytes: MARGIN * this.#mostBytes || null,
    };
  }
}
