import { needing, pause, type Service, Unavailable } from "@runcast/service-kit";
import {
  type AdmissionLimits,
  type Advance,
  admit,
  type Candidate,
  type Redis,
  type Reject,
  recordGap,
  recordRejects,
  type Verdict,
} from "@runcast/store";
import { Counter } from "prom-client";

export interface Stored {
  verdicts: Verdict[];
  /** The fold has seen these events once it has folded this many notices. */
  appended: number;
}

/** The source's position in Redis is not where this collector left it. */
export class Misplaced extends Unavailable {}

const MAX_BUSY_MS = 5_000;

/** The one way into the store, for every source. It keeps the counts. */
export class Gate {
  readonly #service: Service;
  readonly #redis: Redis;
  readonly #limits: AdmissionLimits;
  readonly #events: Counter<"outcome">;

  constructor(service: Service, redis: Redis, limits: AdmissionLimits) {
    this.#service = service;
    this.#redis = redis;
    this.#limits = limits;
    this.#events = new Counter({
      name: "runcast_events_total",
      help: "Events received, by outcome",
      labelNames: ["outcome"],
      registers: [service.metrics],
    });
    for (const outcome of ["accepted", "duplicate", "rejected"]) this.#events.inc({ outcome }, 0);
  }

  /** Stores one chunk, waiting a while if the fold is behind. Throws `Unavailable` if it cannot. */
  async admit(candidates: Candidate[], advance?: Advance): Promise<Stored> {
    const deadlineMs = Date.now() + MAX_BUSY_MS;
    for (;;) {
      const admission = await needing("Redis", admit(this.#redis, candidates, this.#limits, advance));
      if (admission.outcome === "misplaced") throw new Misplaced("Redis is being refilled");
      if (admission.outcome === "stored") {
        this.#count(candidates, admission.verdicts);
        return admission;
      }
      if (Date.now() > deadlineMs) throw new Unavailable("events arrive faster than they are learned");
      await pause(50);
    }
  }

  /** Why a valid event was not taken, if it was not. */
  refusalOf(verdict: Verdict): string | undefined {
    const { idsPerWorkflow, maxTaskTypes } = this.#limits;
    if (verdict === "too-old") {
      return `finishedAt: too old to be checked for repeats; the workflow's newest ${idsPerWorkflow} ids are remembered`;
    }
    return verdict === "too-many-types" ? `task: would exceed the limit of ${maxTaskTypes} task types` : undefined;
  }

  async reject(rejects: Omit<Reject, "at">[]): Promise<void> {
    if (rejects.length === 0) return;
    this.#events.inc({ outcome: "rejected" }, rejects.length);
    this.#service.log.warn({ count: rejects.length, first: rejects[0] }, "rejected events");
    await recordRejects(this.#redis, rejects).catch((error: unknown) =>
      this.#service.log.warn({ err: error }, "could not list the rejected events"),
    );
  }

  async reportGap(source: string, detail: string): Promise<void> {
    if (!(await needing("Redis", recordGap(this.#redis, { source, detail })))) return;
    this.#service.log.error({ source, detail }, "events are missing, and only a backup can bring them back");
  }

  #count(candidates: Candidate[], verdicts: Verdict[]): void {
    const duplicates = verdicts.filter((verdict, index) => verdict === "duplicate" && !candidates[index]!.counted);
    this.#events.inc({ outcome: "accepted" }, verdicts.filter((verdict) => verdict === "accepted").length);
    this.#events.inc({ outcome: "duplicate" }, duplicates.length);
  }
}
