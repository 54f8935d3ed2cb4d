import { needing } from "@runcast/service-kit";
import { type Store, storedPositions } from "@runcast/store";
import type { Gate } from "../gate.ts";
import type { Cluster } from "./cluster.ts";

/** How far each partition has been stored, and what Kafka deleted before it could be. */
export class Positions {
  readonly #cluster: Cluster;
  readonly #store: Store;
  readonly #gate: Gate;

  constructor(cluster: Cluster, store: Store, gate: Gate) {
    this.#cluster = cluster;
    this.#store = store;
    this.#gate = gate;
  }

  /** A partition's name among the positions in Redis. */
  sourceOf(topic: string, partition: number | "adopted"): string {
    return `kafka/${this.#cluster.id}/${topic}/${partition}`;
  }

  async stored(source: string): Promise<number> {
    const [position = 0] = await needing("Redis", storedPositions(this.#store, [source]));
    return position;
  }

  async move(source: string, from: number, to: number): Promise<void> {
    if (to !== from) await this.#gate.admit([], { source, from, to });
  }

  /**
   * What a topic deleted before Runcast first met it is no loss, so its positions start past that. The topic is then
   * marked, and whatever it deletes unread from there on is a gap, in a partition that is added later too.
   */
  async adopt(topic: string): Promise<void> {
    const mark = this.sourceOf(topic, "adopted");
    if ((await this.stored(mark)) > 0) return;
    for (const [partition, { low }] of await this.#cluster.offsetRanges(topic)) {
      const source = this.sourceOf(topic, partition);
      if (low === 0 || (await this.stored(source)) > 0) continue;
      // A commit shows that the partition was read before, by a Redis that has since been emptied.
      if ((await this.#cluster.committedOffset(topic, partition)) < 0) await this.move(source, 0, low);
    }
    await this.move(mark, 0, 1);
  }

  /** Gives the offset to read from, which is then the stored position. */
  async resume(topic: string, partition: number): Promise<number> {
    await this.adopt(topic);
    const source = this.sourceOf(topic, partition);
    const stored = await this.stored(source);
    const committed = await this.#cluster.committedOffset(topic, partition);
    const { low = 0, high = 0 } = (await this.#cluster.offsetRanges(topic)).get(partition) ?? {};

    // A topic that was deleted and made again has no commits, and its offsets are new. Reading twice is harmless.
    const next = committed < 0 || stored > high ? low : Math.max(stored, low);
    await this.reportExpiry(topic, partition, committed < 0 && stored > high ? 0 : stored, low);
    // Moving the position past the gap keeps it from being reported again.
    await this.move(source, stored, next);
    return next;
  }

  /** Reports the offsets from `next` on that Kafka no longer has, if there are any. */
  async reportExpiry(topic: string, partition: number, next: number, low: number): Promise<void> {
    if (low <= next) return;
    const detail = `offsets ${next} to ${low - 1} are neither in Redis nor any longer in Kafka`;
    await this.#gate.reportGap(`${topic}/${partition}`, detail);
  }
}
