import { once } from "node:events";
import { oneAtATime, pause, type Service, Unavailable, within } from "@runcast/service-kit";
import { recordConsumerLag, type Store } from "@runcast/store";
import type { Consumer, EachBatchPayload } from "kafkajs";
import { chunksOf } from "../events.ts";
import { Misplaced } from "../gate.ts";
import type { Cluster } from "./cluster.ts";
import type { Feed } from "./feed.ts";
import type { MessageChunk } from "./message-store.ts";
import type { Positions } from "./positions.ts";

export interface SessionParts {
  service: Service;
  cluster: Cluster;
  store: Store;
  positions: Positions;
  feeds: Feed[];
  storeMessages: (chunk: MessageChunk) => Promise<void>;
}

/** A partition assigned to this collector. */
interface Partition {
  feed: Feed;
  partition: number;
  /** Its name among the positions in Redis. */
  source: string;
  /** The position that Redis should hold. Absent until the consumer has been sent there. */
  stored?: number;
  /** The next offset to read. It runs ahead of `stored` over transaction markers and expired messages. */
  next: number;
}

const RETRY_MS = 250;
/** Every chunk costs a call to every shard, and each shard gets only its part, so these chunks are larger. */
const CHUNK_SCALE = 4;

/**
 * One consumer, from joining the group until it crashes or the service stops. Redis says where each partition is
 * read from, since only a position stored with the data is lost together with it. The group's offsets follow.
 */
export class Session {
  readonly #parts: SessionParts;
  readonly #consumer: Consumer;
  readonly #inTurn = oneAtATime();
  #partitions: Partition[] = [];

  constructor(parts: SessionParts) {
    this.#parts = parts;
    this.#consumer = parts.cluster.consumer();
  }

  /** Resolves when the service stops, and rejects when the consumer crashes. */
  async run(): Promise<void> {
    const { service, feeds } = this.#parts;
    const consumer = this.#consumer;
    const { promise: ended, end } = ending(service.stopping);
    consumer.on(consumer.events.CRASH, ({ payload }) => end(payload.error));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => this.#assign(payload.memberAssignment));
    consumer.on(consumer.events.END_BATCH_PROCESS, ({ payload }) => {
      const state = this.#find(payload.topic, payload.partition);
      if (state && payload.batchSize === 0) state.next = Number(payload.lastOffset) + 1;
    });
    const start = async () => {
      await consumer.connect();
      await consumer.subscribe({ topics: feeds.map(({ topic }) => topic), fromBeginning: true });
      await consumer.run({ autoCommit: false, eachBatchAutoResolve: false, eachBatch: (batch) => this.#take(batch) });
    };
    start().catch(end);
    try {
      await ended;
    } finally {
      this.#partitions = [];
      await within(5_000, consumer.disconnect()).catch(() => {});
    }
  }

  /** Notices a Redis that lost its tail, or messages that expired, even while no message arrives, and records the lag. */
  async check(): Promise<void> {
    const { store, cluster, feeds, positions } = this.#parts;
    for (const feed of feeds) {
      const ranges = await cluster.offsetRanges(feed.topic);
      await this.#inTurn(async () => {
        for (const state of this.#partitions.filter((each) => each.feed === feed)) {
          const stored = await positions.stored(state.source);
          if (stored !== state.stored || state.next < (ranges.get(state.partition)?.low ?? 0)) {
            await this.#seek(state);
          } else {
            // Transaction markers that were passed over would look like lost messages once they have expired.
            const { next } = state;
            await positions.move(state.source, stored, next);
            state.stored = next;
          }
        }
      });
      const lags = this.#partitions
        .filter((state) => state.feed === feed && state.stored !== undefined)
        .map(({ partition, next }): [string, number] => [
          `${feed.topic}/${partition}`,
          Math.max(0, (ranges.get(partition)?.high ?? 0) - next),
        ]);
      await recordConsumerLag(store, lags);
    }
  }

  #assign(assignment: Record<string, number[]>): void {
    const { positions, feeds, service } = this.#parts;
    this.#partitions = feeds.flatMap((feed) =>
      (Object.hasOwn(assignment, feed.topic) ? assignment[feed.topic]! : []).map((partition) => ({
        feed,
        partition,
        source: positions.sourceOf(feed.topic, partition),
        next: 0,
      })),
    );
    service.recovered("reading Kafka");
    service.log.info({ assignment }, "joined the consumer group");
  }

  #find(topic: string, partition: number): Partition | undefined {
    return this.#partitions.find((state) => state.feed.topic === topic && state.partition === partition);
  }

  /** A batch that cannot be stored is left unresolved, so kafkajs fetches it again and keeps its heartbeat going. */
  async #take(payload: EachBatchPayload): Promise<void> {
    const state = this.#find(payload.batch.topic, payload.batch.partition);
    if (!state) return;
    try {
      await this.#inTurn(() => (state.stored === undefined ? this.#seek(state) : this.#store(state, payload)));
      this.#parts.service.recovered("storing Kafka messages");
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      if (error instanceof Misplaced) state.stored = undefined;
      else this.#parts.service.failed("storing Kafka messages", error);
      await pause(RETRY_MS);
    }
  }

  async #store(state: Partition, payload: EachBatchPayload): Promise<void> {
    const { batch } = payload;
    const { feed, partition, source } = state;
    if (payload.isStale()) return;
    if (Number(batch.messages[0]?.offset) > state.next) await this.#reportExpiry(state);

    for (const messages of chunksOf(batch.messages, ({ value }) => value?.length ?? 0, CHUNK_SCALE)) {
      if (!payload.isRunning()) return;
      const { offset } = messages.at(-1)!;
      const to = Number(messages.at(-1) === batch.messages.at(-1) ? batch.lastOffset() : offset) + 1;
      await this.#parts.storeMessages({ feed, partition, messages, advance: { source, from: state.stored!, to } });
      state.stored = state.next = to;
      payload.resolveOffset(offset);
      await payload.heartbeat();
    }
    await payload.commitOffsetsIfNecessary({
      topics: [{ topic: feed.topic, partitions: [{ partition, offset: String(state.next) }] }],
    });
  }

  async #seek(state: Partition): Promise<void> {
    const { feed, partition } = state;
    const next = await this.#parts.positions.resume(feed.topic, partition);
    this.#consumer.seek({ topic: feed.topic, partition, offset: String(next) });
    state.stored = state.next = next;
  }

  /** A hole in the offsets is either a transaction's or the work of retention, which kafkajs skips silently. */
  async #reportExpiry({ feed, partition, next }: Partition): Promise<void> {
    const { cluster, positions } = this.#parts;
    const low = (await cluster.offsetRanges(feed.topic)).get(partition)?.low ?? 0;
    await positions.reportExpiry(feed.topic, partition, next, low);
  }
}

/** A promise that resolves when the signal aborts, and rejects when `end` is called first. */
function ending(signal: AbortSignal): { promise: Promise<unknown>; end: (error: unknown) => void } {
  const failure = new AbortController();
  const promise = once(signal, "abort", { signal: failure.signal }).catch(() => Promise.reject(failure.signal.reason));
  return { promise: signal.aborted ? Promise.resolve() : promise, end: (error) => failure.abort(error) };
}
