import { LIMITS, type Parsed, refusal, type TaskEventInput } from "@runcast/contract";
import {
  type Attempt,
  attemptsOf,
  lineageEvent,
  notesOn,
  type RunHalf,
  type RunNotes,
  readLineageMessage,
  wasSkipped,
} from "@runcast/importers";
import { needing, type Service } from "@runcast/service-kit";
import {
  addHalf,
  addLineageNotes,
  expireHalves,
  holdUntil,
  lineageNotes,
  releaseDue,
  type Store,
  storedHalves,
} from "@runcast/store";
import { Counter } from "prom-client";
import { habitsShown, holdFor } from "./habits.ts";
import type { Address, News } from "./news.ts";

/** Of what is kept of a message. That is usually below 1,000, and more only with a DAG's graph. */
const MAX_HALF_BYTES = 0.8 * LIMITS.eventBytes;
const EXPIRY_CHECK_MS = 5_000;

/** The run ids whose ends wait for the end of their workflow run. */
const heldKey = ({ run }: RunHalf["spec"]) => JSON.stringify([run, "held"]);

/** What is kept of a message, as JSON with no secrets. It is `undefined` if the message is no run's start or end. */
export function halfOf(message: Record<string, unknown>): Parsed<string | undefined> {
  const parsed = readLineageMessage(message);
  if (!parsed.ok) return parsed;
  const half = parsed.value && JSON.stringify(parsed.value);
  const isTooLong = half !== undefined && Buffer.byteLength(half) > MAX_HALF_BYTES;
  return isTooLong ? refusal(`its listed fields exceed ${MAX_HALF_BYTES} bytes`, "run") : { ok: true, value: half };
}

/** Joins the starts and ends of OpenLineage runs in Redis, where any collector finds them, also after a restart. */
export class LineagePairing {
  readonly #store: Store;
  readonly #notes: RunNotes;
  readonly #unpaired: Counter;

  constructor(service: Service, store: Store, lifetimeMs: number) {
    this.#store = store;
    this.#notes = {
      add: (notes) => addLineageNotes(store, notes, lifetimeMs),
      read: (keys) => lineageNotes(store, keys),
    };
    this.#unpaired = new Counter({
      name: "runcast_lineage_unpaired_total",
      help: "OpenLineage runs given up on, because their start or their end never came",
      registers: [service.metrics],
    });
    const expire = async () => this.#unpaired.inc(await expireHalves(store, Date.now() - lifetimeMs));
    service.repeat("expiring OpenLineage runs", expire, EXPIRY_CHECK_MS);
  }

  /** What a half adds to what is known. Giving one again yields its attempt's event again, as it now stands. */
  async pair(text: string, address: Address): Promise<News> {
    const half = JSON.parse(text) as RunHalf;
    const stored = await addHalf(this.#store, half.spec.id, text);
    this.#unpaired.inc(stored.evicted);
    const heard = stored.halves.map((other) => (other === text ? half : (JSON.parse(other) as RunHalf)));
    const attempt = attemptsOf(heard).find(({ halves }) => halves.includes(half));
    if (!attempt) {
      // The start was lost or is late, but the run is over either way.
      const { workflow, run, wholeRun } = half.spec;
      const failed = half.status !== "succeeded" || undefined;
      return {
        events: [],
        over: wholeRun ? { workflow, run, failed, cancelled: half.status === "cancelled" || undefined } : undefined,
      };
    }

    const { spec } = attempt.start;
    await this.#notes.add([...notesOn(attempt), ...habitsShown(attempt)]);
    const hold = (await wasSkipped(attempt, this.#notes)) ? undefined : await holdFor(attempt, this.#notes);
    if (hold) {
      await holdUntil(this.#store, JSON.stringify([spec.id, address]), Date.now() + hold.forMs);
      await this.#notes.add([[heldKey(spec), spec.id]]);
      return { events: [], over: hold.isOver ? { workflow: spec.workflow, id: attempt.id } : undefined };
    }
    const events: TaskEventInput[] = [];
    for (const runId of spec.wholeRun && attempt.end ? await this.#notes.read([heldKey(spec)]) : []) {
      events.push(...(await this.#finishedEvents(runId)));
    }
    return { events: [...events, await this.#eventOf(attempt)] };
  }

  async isStored(text: string): Promise<boolean> {
    const { spec } = JSON.parse(text) as RunHalf;
    return (await needing("Redis", storedHalves(this.#store, spec.id))).includes(text);
  }

  /** Hands over the held ends that have waited long enough. */
  releaseHeld(report: (news: News, address: Address) => Promise<unknown>): Promise<void> {
    return releaseDue(this.#store, Date.now(), async (held) => {
      const [runId, address] = JSON.parse(held) as [string, Address];
      await report({ events: await this.#finishedEvents(runId) }, address);
    });
  }

  async #finishedEvents(runId: string): Promise<TaskEventInput[]> {
    const halves = (await storedHalves(this.#store, runId)).map((text) => JSON.parse(text) as RunHalf);
    return Promise.all(attemptsOf(halves).flatMap((attempt) => (attempt.end ? [this.#eventOf(attempt)] : [])));
  }

  /** A skipped task's start has been reported, so it needs an end that is no sample. */
  async #eventOf(attempt: Attempt): Promise<TaskEventInput> {
    const event = await lineageEvent(attempt, this.#notes);
    return (await wasSkipped(attempt, this.#notes)) ? { ...event, status: "cancelled" } : event;
  }
}
