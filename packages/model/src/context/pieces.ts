import type { TaskEvent } from "@runcast/contract";
import { setLatest } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { scopeOf } from "./upstream.ts";

/** Of scatters, and of pieces that have not ended. */
const KEPT = 20_000;

export interface SavedPieces {
  counts: [scatter: number, pieces: number][];
  underWay: [id: string, piece: number][];
}

/**
 * Numbers the tasks of one type, subject and workflow run in the order in which they are queued. A scatter sends out
 * its pieces in the same order each time, such as chromosome 1 first, so the number stands for a size.
 */
export class Pieces {
  readonly #counts: Map<number, number>;
  readonly #underWay: Map<string, number>;

  constructor(saved?: SavedPieces) {
    this.#counts = new Map(saved?.counts);
    this.#underWay = new Map(saved?.underWay);
  }

  toJSON(): SavedPieces {
    return { counts: [...this.#counts], underWay: [...this.#underWay] };
  }

  /** From 1. Undefined for a task that has not been queued, which may be any piece. */
  numberOf(id: string | undefined): number | undefined {
    return id === undefined ? undefined : this.#underWay.get(id);
  }

  queued({ id, run, task, subject }: TaskEvent): void {
    if (run === undefined || subject === undefined || this.#underWay.has(id)) return;
    const scatter = hashText(subject, hashText(task, scopeOf(run)));
    const piece = (this.#counts.get(scatter) ?? 0) + 1;
    setLatest(this.#counts, scatter, piece, KEPT);
    setLatest(this.#underWay, id, piece, KEPT);
  }

  ended(id: string): void {
    this.#underWay.delete(id);
  }
}
