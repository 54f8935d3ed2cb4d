import { groupBy } from "@runcast/model";
import { needing, type Service, Unavailable, waitUntil } from "@runcast/service-kit";
import {
  type Advance,
  admit,
  type Candidate,
  hasInboxRoom,
  type Reject,
  recordGap,
  recordJobs,
  recordRejects,
  type Shard,
  type Store,
  type Ticket,
  type Verdict,
} from "@runcast/store";
import { Counter } from "prom-client";
import { chunksOf } from "./events.ts";

export interface Stored {
  verdicts: Verdict[];
  ticket: Ticket;
}

/** Redis has lost events of the source that this collector had stored. */
export class Misplaced extends Unavailable {}

const MAX_BUSY_MS = 5_000;

/** The one way into the store, for every source. It keeps the counts. */
export class Gate {
  readonly #service: Service;
  readonly #store: Store;
  readonly #idsPerWorkflow: number;
  readonly #events: Counter<"outcome">;

  constructor(service: Service, store: Store, idsPerWorkflow: number) {
    this.#service = service;
    this.#store = store;
    this.#idsPerWorkflow = idsPerWorkflow;
    this.#events = new Counter({
      name: "runcast_events_total",
      help: "Events received, by outcome",
      labelNames: ["outcome"],
      registers: [service.metrics],
    });
    for (const outcome of ["accepted", "duplicate", "rejected"]) this.#events.inc({ outcome }, 0);
  }

  /**
   * Stores events in their shards, and moves their source's position in every shard. It waits a while for a fold that
   * is behind. Throws `Unavailable` if it cannot; some shards may have their events by then, and a retry is safe.
   */
  async admit(candidates: Candidate[], advance?: Advance): Promise<Stored> {
    const store = this.#store;
    const events = candidates.map(({ event }) => event);
    await needing("Redis", recordJobs(store, events));
    const byShard = groupBy(
      candidates.filter(({ event }) => !event.queueOnly),
      ({ event }) => store.shardOf(event.workflow),
    );
    const verdicts = new Map<Candidate, Verdict>();
    const ticket: Ticket = [];
    const storeShare = async (shard: Shard) => {
      const chunks = [...chunksOf(byShard.get(shard) ?? [], ({ text }) => text.length)];
      if (chunks.length === 0) await this.#admitChunk(shard, [], advance);
      let isHeldBack = false;
      for (const chunk of chunks) {
        const moves = chunk === chunks.at(-1) && !isHeldBack;
        const stored = await this.#admitChunk(
          shard,
          chunk,
          advance && { ...advance, to: advance[moves ? "to" : "from"] },
        );
        for (const [at, verdict] of stored.verdicts.entries()) verdicts.set(chunk[at]!, verdict);
        if (advance?.stopAtRefusal && stored.verdicts.includes("too-old")) isHeldBack = true;
        ticket.push([shard.index, stored.appended]);
      }
    };
    // Nothing may still be on its way when the caller tries again.
    const outcomes = await Promise.allSettled((advance ? store.shards : [...byShard.keys()]).map(storeShare));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    return { verdicts: candidates.map((candidate) => verdicts.get(candidate) ?? "accepted"), ticket };
  }

  /** Why a valid event was not taken, if it was not. */
  refusalOf(verdict: Verdict): string | undefined {
    if (verdict !== "too-old") return undefined;
    return `finishedAt: too old to be checked for repeats; the workflow's newest ${this.#idsPerWorkflow} ids are remembered`;
  }

  async reject(rejects: Omit<Reject, "at">[]): Promise<void> {
    if (rejects.length === 0) return;
    this.#events.inc({ outcome: "rejected" }, rejects.length);
    this.#service.log.warn({ count: rejects.length, first: rejects[0] }, "rejected events");
    await recordRejects(this.#store, rejects).catch((error: unknown) =>
      this.#service.log.warn({ err: error }, "could not list the rejected events"),
    );
  }

  async reportGap(source: string, detail: string): Promise<void> {
    if (!(await needing("Redis", recordGap(this.#store, { source, detail })))) return;
    this.#service.log.error({ source, detail }, "events are missing, and only a backup can bring them back");
  }

  async #admitChunk(shard: Shard, chunk: Candidate[], advance: Advance | undefined) {
    const hasRoom = () => needing("Redis", hasInboxRoom(shard));
    if (chunk.length > 0 && !(await waitUntil(MAX_BUSY_MS, hasRoom))) {
      throw new Unavailable("events arrive faster than they are learned");
    }
    const admission = await needing("Redis", admit(shard, chunk, this.#idsPerWorkflow, advance));
    if (admission.outcome === "misplaced") throw new Misplaced("Redis is being refilled");
    if (chunk.length > 0) this.#count(chunk, admission);
    return admission;
  }

  #count(chunk: Candidate[], { verdicts, isReread }: { verdicts: Verdict[]; isReread: boolean }): void {
    const duplicates = verdicts.filter((verdict, at) => verdict === "duplicate" && !isReread && !chunk[at]!.counted);
    this.#events.inc({ outcome: "accepted" }, verdicts.filter((verdict) => verdict === "accepted").length);
    this.#events.inc({ outcome: "duplicate" }, duplicates.length);
  }
}
